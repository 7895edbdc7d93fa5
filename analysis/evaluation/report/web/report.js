// Draws a report's figures, sorts its tables, and saves either as a file.
for (const figure of document.querySelectorAll(".report figure")) {
  const name = figure.querySelector("figcaption span").textContent;
  const save = figure.querySelector("figcaption button");
  const plot = figure.querySelector("[data-plot]");
  const table = figure.querySelector("table");
  if (plot) {
    const { data, layout } = JSON.parse(plot.dataset.plot);
    Plotly.newPlot(plot, data, layout, { displayModeBar: false, responsive: true });
    save.addEventListener("click", async () => {
      const image = await Plotly.toImage(plot, { format: "svg", imageDataOnly: true });
      download(`${name}.svg`, image);
    });
  } else {
    save.addEventListener("click", () => download(`${name}.csv`, csv(table)));
    for (const heading of table.tHead.rows[0].cells) {
      heading.addEventListener("click", () => sort(table, heading));
    }
  }
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function csv(table) {
  // A leading apostrophe keeps a spreadsheet from running text as a formula.
  const quote = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const rows = [...table.tBodies[0].rows].map((row) => [...row.cells]);
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  const ranged = headings.map((_, at) => rows.some((row) => "low" in row[at].dataset));
  const header = headings.flatMap((h, at) => (ranged[at] ? [h, `${h} low`, `${h} high`] : [h]));
  const fields = ({ dataset: { value, low, high }, textContent }, at) =>
    [value ?? quote(textContent), ...(ranged[at] ? [low, high] : [])];
  return [header.map(quote), ...rows.map((row) => row.flatMap(fields))].join("\r\n");
}

function sort(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = (a, b) => {
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x === "" || y === "") return (x === "") - (y === "");
    return sign * (x && y ? x - y : a.textContent.localeCompare(b.textContent));
  };
  const [body, at] = [table.tBodies[0], heading.cellIndex];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[at], b.cells[at])));
}
