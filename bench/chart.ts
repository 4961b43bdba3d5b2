// Draws the comparison as an SVG that reads on a light page and on a dark one.

export interface Panel {
  readonly title: string;
  readonly rows: readonly { readonly label: string; readonly tickwire: number; readonly colyseus: number }[];
}

const WIDTH = 720;
const LABEL_WIDTH = 190;
const BAR_WIDTH = 460;
const BAR_HEIGHT = 14;
const ROW_HEIGHT = 40;
const COLOURS = { tickwire: "#1f77d0", colyseus: "#a8adb5" } as const;

export const figure = (value: number): string =>
  (value >= 100 ? Math.round(value) : Number(value.toPrecision(value < 1 ? 2 : 3))).toLocaleString("en");

const text = (x: number, y: number, content: string, attributes = ""): string =>
  `<text x="${x}" y="${y}"${attributes}>${content}</text>`;

const bar = (x: number, y: number, width: number, colour: string): string =>
  `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT}" rx="2" fill="${colour}"/>`;

/** Each row has a scale of its own, since it is the ratio that matters. */
export function drawChart(panels: readonly Panel[]): string {
  const parts = [bar(LABEL_WIDTH, 14, 14, COLOURS.tickwire), text(LABEL_WIDTH + 20, 26, "Tickwire")];
  parts.push(
    bar(LABEL_WIDTH + 100, 14, 14, COLOURS.colyseus),
    text(LABEL_WIDTH + 120, 26, "Colyseus (shorter is better)"),
  );
  let y = 44;
  for (const { title, rows } of panels) {
    parts.push(text(16, y + 14, title, ' font-weight="600"'));
    y += 26;
    for (const row of rows) {
      parts.push(text(LABEL_WIDTH - 10, y + 19, row.label, ' text-anchor="end"'));
      for (const [index, system] of (["tickwire", "colyseus"] as const).entries()) {
        const width = Math.max((row[system] / Math.max(row.tickwire, row.colyseus)) * BAR_WIDTH, 1);
        const top = y + index * (BAR_HEIGHT + 2);
        parts.push(
          bar(LABEL_WIDTH, top, width, COLOURS[system]),
          text(Math.round(LABEL_WIDTH + width + 6), top + 12, figure(row[system])),
        );
      }
      y += ROW_HEIGHT;
    }
  }
  const open = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 6}" font-family="sans-serif" font-size="13" fill="#1c2128">`;
  return `${[open, '<rect width="100%" height="100%" rx="6" fill="#fff"/>', ...parts, "</svg>"].join("\n")}\n`;
}
