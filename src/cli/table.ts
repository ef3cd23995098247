/** Lines up rows for a terminal: text to the left and numbers to the right. */
export function formatTable(rows: readonly (readonly (string | number)[])[]): string {
  const columns = rows[0]?.map((_, column) => ({
    width: rows.reduce((widest, row) => Math.max(widest, String(row[column] ?? '').length), 0),
    isNumeric: rows.slice(1).every((row) => /^[-+\d.%]*$/.test(String(row[column] ?? ''))),
  }));
  const lines = rows.map((row) =>
    row.map((cell, column) => {
      const { width = 0, isNumeric = false } = columns?.[column] ?? {};
      return isNumeric ? String(cell).padStart(width) : String(cell).padEnd(width);
    }),
  );
  return lines.map((cells) => `${cells.join('  ').trimEnd()}\n`).join('');
}
