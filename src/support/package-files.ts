/** A file of the installed package. This code lies two folders below its root, both as a module and in a bundle. */
export const packageFile = (path: string): URL => new URL(`../../${path}`, import.meta.url);
