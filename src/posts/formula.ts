/** What a spreadsheet would run. Apostrophes before it count too, so that the guard can be taken off again exactly. */
const FORMULA = /^'*[=+\-@\t\r]/;

export function guardFormula(cell: string): string {
  return FORMULA.test(cell) ? `'${cell}` : cell;
}

export function unguardFormula(cell: string): string {
  return cell[0] === "'" && FORMULA.test(cell) ? cell.slice(1) : cell;
}
