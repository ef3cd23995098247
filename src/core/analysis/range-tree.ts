/** Adds to a range of numbers and finds a range's greatest, both in logarithmic time. */
export class RangeTree {
  /** The numbers are the nodes from here on; node `n` has the children `2n` and `2n + 1`. */
  private readonly firstLeaf: number;
  /** The greatest number under each node, less what has been added to the node's ancestors. */
  private readonly greatest: number[];
  private readonly added: number[];

  constructor(numbers: readonly number[]) {
    this.firstLeaf = 1 << (32 - Math.clz32(numbers.length));
    this.greatest = new Array(2 * this.firstLeaf).fill(0);
    this.added = new Array(2 * this.firstLeaf).fill(0);
    for (let index = 0; index < numbers.length; index++)
      this.greatest[this.firstLeaf + index] = numbers[index] as number;
    for (let node = this.firstLeaf - 1; node > 0; node--) this.update(node);
  }

  add(from: number, to: number, amount: number): void {
    const first = this.firstLeaf + from;
    const last = this.firstLeaf + to;
    for (let low = first, high = last + 1; low < high; low >>= 1, high >>= 1) {
      if (low & 1) this.raise(low++, amount);
      if (high & 1) this.raise(--high, amount);
    }
    for (let low = first >> 1, high = last >> 1; low > 0; low >>= 1, high >>= 1) {
      this.update(low);
      this.update(high);
    }
  }

  greatestIn(from: number, to: number): number {
    const { greatest, added } = this;
    let low = this.firstLeaf + from;
    let high = this.firstLeaf + to;
    let left = greatest[low] as number;
    let right = greatest[high] as number;
    // Each end climbs, and takes in the siblings that lie between the two.
    for (; low > 1; low >>= 1, high >>= 1) {
      if (high - low > 1 && !(low & 1)) left = Math.max(left, greatest[low + 1] as number);
      if (high - low > 1 && high & 1) right = Math.max(right, greatest[high - 1] as number);
      left += added[low >> 1] as number;
      right += added[high >> 1] as number;
    }
    return Math.max(left, right);
  }

  private raise(node: number, amount: number): void {
    (this.greatest[node] as number) += amount;
    (this.added[node] as number) += amount;
  }

  private update(node: number): void {
    const { greatest, added } = this;
    greatest[node] = Math.max(greatest[2 * node] as number, greatest[2 * node + 1] as number) + (added[node] as number);
  }
}
