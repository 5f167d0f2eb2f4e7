// A list as a CSV file, in which no cell can be a formula.
import { textOf } from "./cells.js";
import { facts } from "./data.js";
import { element, plain } from "./dom.js";

const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel does not read UTF-8
const KEEP_MILLIS = 60_000; // the browser reads the file after the click

function cell(value) {
  if (typeof value === "number") return String(value);
  const text = /^\s*[=+\-@]/.test(value) ? `'${plain(value)}` : plain(value);
  return `"${text.replaceAll('"', '""')}"`;
}

export function download(view, columns, rows) {
  const line = (values) => `${values.map(cell).join(",")}\r\n`;
  const lines = rows.map((row) => line(columns.map((column) => textOf(row, column))));
  const file = new Blob([BYTE_ORDER_MARK, line(columns.map(({ label }) => label)), lines.join("")], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download: `${new URL(facts.origin).hostname}-${view.name}-${facts.crawled}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLIS);
}
