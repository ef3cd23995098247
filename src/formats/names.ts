/** Formats whose name ends in `-text` are strings; the others are JSON values. */
export const INPUT_FORMATS = ['mir-text', 'mir', 'dag', 'dag-text'] as const;
export const OUTPUT_FORMATS = ['mir-text', 'mir', 'dag'] as const;

/** The format that a file's text is in, where that is a text format. */
export function textFormatOf(text: string): 'mir-text' | 'dag-text' | undefined {
  const start = text.slice(0, 4096);
  // Behind comments or a Markdown fence it is still meant as JSON, whose reader names that fault.
  if (/^\s*\{/.test(start.replace(/\/\*.*?\*\/|^\s*(\/\/|#|```)[^\n]*/gms, ''))) return undefined;
  return !/^(---|name:)/m.test(start) &&
    /SelectionDAG has \d|Cannot select: |\b(t\d+|0x[\da-f]+): [\w,]+ = /.test(start)
    ? 'dag-text'
    : 'mir-text';
}

export const jsonFormatOf = (code: unknown): 'mir' | 'dag' =>
  typeof code === 'object' && code !== null && 'nodes' in code ? 'dag' : 'mir';
