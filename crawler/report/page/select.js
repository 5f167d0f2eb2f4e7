// From a view's rows to those that its own filters and search leave, in order.
import { isEmpty, kindOf, textOf } from "./cells.js";
import { short } from "./data.js";

export function selected(view, rows, params) {
  let kept = rows;
  for (const { key } of view.columns.filter((column) => column.is_filter && params[column.key])) {
    kept = kept.filter((row) => String(row[key]) === params[key]);
  }
  const terms = (params.q ?? "").split(/\s+/).filter(Boolean).map((term) => short(term).toLowerCase());
  if (terms.length) {
    const searched = view.columns.filter((column) => kindOf(column).isSearched);
    kept = kept.filter((row) => terms.every((term) => searchText(row, searched).includes(term)));
  }
  return sorted(view, kept, params.sort);
}

function searchText(row, columns) {
  row.searchText ??= columns
    .map((column) => (column.kind === "url" ? short(row[column.key] ?? "") : textOf(row, column)))
    .join(" ")
    .toLowerCase();
  return row.searchText;
}

// By the reader's choice, and then worst first. Empty cells come last in either direction.
export function sorted(view, rows, choice) {
  const keys = [choice, ...view.order].filter(Boolean).map((name) => sortKeys(view, rows, name));
  const order = Uint32Array.from(rows.keys()).sort((one, other) => {
    for (const { values, direction } of keys) {
      if (values[one] === values[other]) continue;
      if (values[one] === null) return 1;
      if (values[other] === null) return -1;
      return values[one] < values[other] ? -direction : direction;
    }
    return one - other;
  });
  return Array.from(order, (place) => rows[place]);
}

function sortKeys(view, rows, name) {
  const key = name.replace(/^-/, "");
  const column = view.columns.find((column) => column.key === key);
  const keyOf = column ? kindOf(column).sortKey : (value) => value;
  const values = rows.map((row) => (isEmpty(row[key]) ? null : keyOf(row[key], column)));
  return { values, direction: name.startsWith("-") ? -1 : 1 };
}
