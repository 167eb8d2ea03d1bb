// A table that can be sorted by any column.

/** @import { Cell, Unit } from "../data/trace.js" */
import { button, element, moveByArrows, refill } from "../dom.js";
import { formatCount, formatDuration, formatLevel, formatShare } from "../format.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {Unit} unit
 * @property {(item: Item) => Cell | undefined} cell
 */

/**
 * @template Item
 * @typedef {object} TableOptions
 * @property {string} [sortBy] The title of a column. Without one, the items keep their order.
 * @property {(item: Item) => void} [choose] What a click on a row does.
 * @property {(item: Item) => Node} [icon]
 * @property {number} [leftOut] How many more rows the page doesn't have.
 */

const FIRST_ROWS = 12;

/** @type {Record<Unit, (number: number) => string>} */
const FORMATS = {
  text: String,
  count: formatCount,
  seconds: formatDuration,
  share: formatShare,
  number: formatLevel,
  change: (seconds) => (seconds > 0 ? "+" : "") + formatDuration(seconds).replace("-", "−"),
};

/** @type {Map<string, {by: string, sign: number}>} How the user has sorted each table, by its title. */
const sortings = new Map();
const collator = new Intl.Collator("en", { numeric: true });

/** @type {(cell: Cell | undefined) => cell is null | undefined} */
const isEmpty = (cell) => cell === null || cell === undefined;

/**
 * Columns without any figure are left out.
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {Column<Item>[]} allColumns
 * @param {TableOptions<Item>} options
 */
export function sortableTable(title, items, allColumns, options = {}) {
  const columns = allColumns.filter(({ cell }) => items.some((item) => !isEmpty(cell(item))));
  const section = element("section", "sheet");
  section.tabIndex = -1;
  let shown = FIRST_ROWS;
  const render = () => {
    const { by, sign } = sortings.get(title) ?? { by: options.sortBy, sign: -1 };
    const sorted = columns.find((column) => column.title === by);
    const rows = (sorted ? sortItems(items, sorted, sign) : items).slice(0, shown);
    const heads = columns.map((column) => {
      const first = column.unit === "text" ? 1 : -1;
      const sort = () => {
        sortings.set(title, { by: column.title, sign: column === sorted ? -sign : first });
        render();
      };
      const control = Object.assign(button("", sort, column.title), { name: column.title });
      const head = element("th", column.unit, control);
      head.scope = "col";
      if (column === sorted) head.ariaSort = sign > 0 ? "ascending" : "descending";
      return head;
    });
    const most = items.reduce((most, it) => Math.max(most, Number(sorted?.cell(it)) || 0), 0);
    const lines = rows.map((item) => tableRow(item, columns, options, sorted, most));
    const table = element("table", "", element("caption", "", title));
    table.append(element("thead", "", element("tr", "", ...heads)), element("tbody", "", ...lines));
    moveByArrows(
      [...table.querySelectorAll("tbody button")].map((it) => /** @type {HTMLElement} */ (it)),
    );
    const more = () => {
      shown *= 10;
      render();
    };
    const [rest, lacking] = [items.length - rows.length, options.leftOut ?? 0];
    const below = [];
    if (rest > 0) {
      const label = `Show more (${formatCount(rest)} left)`;
      below.push(Object.assign(button("more", more, label), { name: "more" }));
    } else if (lacking > 0) {
      below.push(element("p", "faint", `instr summary --top 0 has ${formatCount(lacking)} more.`));
    }
    refill(section, table, ...below);
  };
  render();
  return section;
}

/**
 * Empty cells come last.
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>} column
 * @param {number} sign
 */
function sortItems(items, { cell, unit }, sign) {
  return [...items].sort((one, other) => {
    const [a, b] = [cell(one), cell(other)];
    if (isEmpty(a) || isEmpty(b)) return Number(isEmpty(a)) - Number(isEmpty(b));
    return (
      sign * (unit === "text" ? collator.compare(String(a), String(b)) : Number(a) - Number(b))
    );
  });
}

/**
 * @template Item
 * @param {Item} item
 * @param {Column<Item>[]} columns
 * @param {TableOptions<Item>} options
 * @param {Column<Item> | undefined} sorted Its cells get bars.
 * @param {number} most
 */
function tableRow(item, columns, { choose, icon }, sorted, most) {
  const cells = columns.map((column, index) => {
    const cell = column.cell(item);
    const text = typeof cell === "number" ? FORMATS[column.unit](cell) : (cell ?? "");
    const parts = index === 0 && icon ? [icon(item), text] : [text];
    const contents = index === 0 && choose ? [element("button", "", ...parts)] : parts;
    const made = element("td", column.unit, ...contents);
    if (column.unit === "text") made.title = text;
    else if (column === sorted && Number(cell) > 0) {
      made.style.setProperty("--share", `${(100 * Number(cell)) / most}%`);
    }
    return made;
  });
  const row = element("tr", choose ? "choosable" : "", ...cells);
  // Dragging over a row selects its text.
  if (choose)
    row.addEventListener(
      "click",
      (event) => (!event.detail || getSelection()?.isCollapsed) && choose(item),
    );
  return row;
}
