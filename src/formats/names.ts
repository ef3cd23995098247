/** Formats whose name ends in `-text` are strings; the others are JSON values. */
export const INPUT_FORMATS = ['mir-text', 'mir'] as const;
export const OUTPUT_FORMATS = ['mir-text', 'mir'] as const;
