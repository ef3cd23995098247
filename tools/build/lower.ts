/**
 * Spells three everyday constructs out in the way that V8 runs fastest, where the types show that it is the same.
 * V8 knows no types: it tests `if (x)` against every falsy value, and takes an array apart through an iterator.
 */
import ts from 'typescript';

const { factory } = ts;
const { AmpersandAmpersandToken: AND, BarBarToken: OR, ExclamationToken: NOT } = ts.SyntaxKind;

/** What a value may be besides `undefined`. */
type Kind = 'boolean' | 'object' | 'other';

const nothing = (): ts.Expression => factory.createVoidZero();

const isNegation = (node: ts.Node): node is ts.PrefixUnaryExpression =>
  ts.isPrefixUnaryExpression(node) && node.operator === NOT;

const isLogic = (node: ts.Node): node is ts.BinaryExpression =>
  ts.isBinaryExpression(node) && (node.operatorToken.kind === AND || node.operatorToken.kind === OR);

class Lowering {
  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly context: ts.TransformationContext,
  ) {}

  readonly visit = (node: ts.Node): ts.Node => {
    if (isNegation(node)) return factory.createLogicalNot(this.test(node.operand));
    if (isLogic(node)) return this.logic(node);
    if (ts.isForOfStatement(node) && !ts.isLabeledStatement(node.parent)) return this.loop(node);
    if (ts.isArrayBindingPattern(node)) return this.pattern(node);
    const condition =
      ts.isIfStatement(node) || ts.isWhileStatement(node) || ts.isDoStatement(node)
        ? node.expression
        : ts.isForStatement(node) || ts.isConditionalExpression(node)
          ? node.condition
          : undefined;
    return ts.visitEachChild(
      node,
      (child) => (child === condition ? this.test(condition) : this.visit(child)),
      this.context,
    );
  };

  private lower<Node extends ts.Node>(node: Node): Node {
    return this.visit(node) as Node;
  }

  private children<Node extends ts.Node>(node: Node): Node {
    return ts.visitEachChild(node, this.visit, this.context);
  }

  private typesOf(node: ts.Node): ts.Type[] {
    const type = this.checker.getTypeAtLocation(node);
    return type.isUnion() ? type.types : [type];
  }

  private kindOf(node: ts.Expression): Kind {
    const { checker } = this;
    const types = this.typesOf(node).filter(({ flags }) => !(flags & ts.TypeFlags.Undefined));
    if (types.every(({ flags }) => flags & ts.TypeFlags.BooleanLiteral)) return types.length > 0 ? 'boolean' : 'other';
    // A string or a number may stand for an object type that asks little.
    const primitives = [checker.getStringType(), checker.getNumberType()];
    const isObject = (type: ts.Type): boolean =>
      (type.flags & ts.TypeFlags.Object) !== 0 && !primitives.some((each) => checker.isTypeAssignableTo(each, type));
    return types.every(isObject) ? 'object' : 'other';
  }

  private isArray(node: ts.Node): boolean {
    return this.typesOf(node).every((type) => this.checker.isArrayType(type) || this.checker.isTupleType(type));
  }

  /** An expression of which only the truth counts. */
  private test(node: ts.Expression): ts.Expression {
    if (ts.isParenthesizedExpression(node)) return this.test(node.expression);
    if (isLogic(node))
      return factory.createBinaryExpression(this.test(node.left), node.operatorToken, this.test(node.right));
    const lowered = this.lower(node);
    const kind = this.kindOf(node);
    if (kind === 'object') return factory.createStrictInequality(lowered, nothing());
    const isComparison =
      isNegation(node) ||
      (ts.isBinaryExpression(node) && node.operatorToken.kind !== ts.SyntaxKind.QuestionQuestionToken);
    return kind === 'boolean' && !isComparison ? factory.createStrictEquality(lowered, factory.createTrue()) : lowered;
  }

  /** `&&` or `||` whose value counts. */
  private logic(node: ts.BinaryExpression): ts.Expression {
    const { left, operatorToken, right } = node;
    const kind = this.kindOf(left);
    if (kind === 'object' && operatorToken.kind === AND)
      return factory.createConditionalExpression(this.test(left), undefined, this.lower(right), undefined, nothing());
    const givesUndefined =
      operatorToken.kind === AND && this.typesOf(left).some(({ flags }) => flags & ts.TypeFlags.Undefined);
    return kind === 'boolean' && !givesUndefined
      ? factory.createBinaryExpression(this.test(left), operatorToken, this.lower(right))
      : this.children(node);
  }

  /** `for (const x of array)` counts an index. */
  private loop(node: ts.ForOfStatement): ts.Statement {
    const { initializer, expression, statement, awaitModifier } = node;
    if (awaitModifier || !ts.isVariableDeclarationList(initializer) || !this.isArray(expression))
      return this.children(node);
    const [array, index] = [factory.createUniqueName('array'), factory.createUniqueName('index')];
    const declare = (name: ts.BindingName, value: ts.Expression) =>
      factory.createVariableDeclaration(name, undefined, undefined, value);
    const { name } = initializer.declarations[0] as ts.VariableDeclaration;
    const element = declare(this.lower(name), factory.createElementAccessExpression(array, index));
    return factory.createForStatement(
      factory.createVariableDeclarationList(
        [declare(array, this.lower(expression)), declare(index, factory.createNumericLiteral(0))],
        ts.NodeFlags.Let,
      ),
      factory.createLessThan(index, factory.createPropertyAccessExpression(array, 'length')),
      factory.createPostfixIncrement(index),
      factory.createBlock(
        [
          factory.createVariableStatement(
            undefined,
            factory.createVariableDeclarationList([element], initializer.flags & ts.NodeFlags.BlockScoped),
          ),
          this.lower(statement),
        ],
        true,
      ),
    );
  }

  /** `[a, b]` becomes `{ 0: a, 1: b }`. */
  private pattern(node: ts.ArrayBindingPattern): ts.BindingPattern {
    const hasRest = node.elements.some((element) => ts.isBindingElement(element) && element.dotDotDotToken);
    const source = ts.isVariableDeclaration(node.parent) ? (node.parent.initializer ?? node) : node;
    if (hasRest || !this.isArray(source)) return this.children(node);
    return factory.createObjectBindingPattern(
      node.elements.flatMap((element, index) => {
        if (!ts.isBindingElement(element)) return [];
        const { name, initializer } = this.children(element);
        return factory.createBindingElement(undefined, factory.createNumericLiteral(index), name, initializer);
      }),
    );
  }
}

export const lowering =
  (program: ts.Program, applies: (file: string) => boolean): ts.TransformerFactory<ts.SourceFile> =>
  (context) =>
  (file) =>
    applies(file.fileName) ? (new Lowering(program.getTypeChecker(), context).visit(file) as ts.SourceFile) : file;
