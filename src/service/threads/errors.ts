/** There is no room for more work at present. */
export class Overloaded extends Error {}

export class OutOfMemory extends Error {
  constructor() {
    super('The input needs more memory than a thread may have. Send fewer or smaller functions.');
  }
}
