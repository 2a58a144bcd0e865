// Line icons on a 24 × 24 grid.

import { svg } from "./dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const FIGURE = `${circle(9, 8, 3.5)}M2.5 20a6.5 6 0 0 1 13 0`;

const PATHS = {
  identify:
    "M3 8V5l2-2h3M16 3h3l2 2v3M21 16v3l-2 2h-3M8 21H5l-2-2v-3M9 9v1.5M15 9v1.5M8.5 15q3.5 3 7 0",
  enrol: `${FIGURE}M19 8v6M16 11h6`,
  people: `${FIGURE}M16 4.8a3.5 3.5 0 0 1 0 6.4M18.5 15a6 6 0 0 1 3 5`,
  audit: "M12 3l8 3v6q0 6-8 9q-8-3-8-9V6zM8.5 12l2.5 2.5L15.5 10",
  model: "M4 4v16h16M8 7q2 8 12 9",
  back: "M15 5l-7 7 7 7",
  camera: `M3 7.5h4L9 5h6l2 2.5h4V19H3z${circle(12, 13, 3)}`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  folder: "M3 5h6l2 3h10v11H3z",
  data: `${circle(8, 15, 4.5)}M11.2 11.8L20 3M16.5 6.5l3 3`,
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M4 20h16",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M4 20h16",
  kiosk: `M4 3h16v14H4zM12 17v4M8 21h8${circle(12, 8, 2)}M8.5 14q3.5-3.5 7 0`,
  leave: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
  merge: "M6 4v3q0 4 6 6q6-2 6-6V4M12 13v8M9 18l3 3 3-3",
  move: "M4 12h16M14 6l6 6-6 6",
  next: "M9 5l7 7-7 7",
  pause: "M8 5v14M16 5v14",
  photo: `M3 4.5h18v15H3zM3 17l6-6 5 5 2.5-2 4.5 4${circle(16, 9, 1)}`,
  plus: "M12 5v14M5 12h14",
  rename: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L21 21`,
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  turn: "M4 10a8 8 0 0 1 15-2M19 3v5h-5M20 14a8 8 0 0 1-15 2M5 21v-5h5",
  warning: "M12 4l9.5 16h-19zM12 10v4M12 17v.01",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
