"use strict";

// Laying out thousands of rows would slow every keystroke, so they are shown this many at a time.
const PAGE = 200;

const byId = (id) => document.getElementById(id);

function enableFilters() {
  const selects = ["verdict", "cause", "file"].map(byId);
  const items = [...document.querySelectorAll(".item")].map((element) => {
    const parts = [...element.querySelectorAll("summary, .remark, .values th")];
    const text = parts.map((part) => part.textContent).join(" ").toLowerCase();
    return { element, text, ...element.dataset };
  });
  const more = Object.assign(document.createElement("button"), { id: "more" });
  document.querySelector("main").after(more);
  let limit;

  function show(newLimit) {
    limit = newLimit;
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const wanted = selects.filter(({ value }) => value).map(({ id, value }) => [id, value]);
    let matches = 0;
    for (const item of items) {
      const isMatch =
        wanted.every(([field, value]) => item[field] === value) &&
        words.every((word) => item.text.includes(word));
      const isHidden = !isMatch || ++matches > limit;
      if (item.element.hidden !== isHidden) item.element.hidden = isHidden;
    }
    byId("count").value = `${matches} of ${items.length}`;
    more.hidden = matches <= limit;
    more.textContent = `Show more (${matches - limit} left)`;
  }

  document.querySelector("nav").addEventListener("input", () => show(PAGE));
  document.querySelector("nav").addEventListener("change", ({ target }) => {
    if (selects.includes(target)) show(PAGE);
  });
  more.addEventListener("click", () => show(2 * limit));
  show(PAGE);
  document.querySelector("main").classList.add("filtered");
}

// Each kind of cell is one path, made of its runs along the rows.
function drawMap(group) {
  const columns = document.querySelector("main").dataset.columns.split("|");
  const { cells, rows } = group.dataset;
  const kindAt = (x, y) => {
    const index = y * columns.length + x;
    return ((cells.charCodeAt(Math.floor(index / 3)) - 48) >> (2 * (index % 3))) & 3;
  };
  const outlines = ["", "", "", ""];
  for (let y = 0; y < rows; y++) {
    for (let start = 0, x = 1; x <= columns.length; x++) {
      if (x < columns.length && kindAt(x, y) === kindAt(start, y)) continue;
      outlines[kindAt(start, y)] += `M${start} ${y}H${x}v1H${start}z`;
      start = x;
    }
  }
  group.querySelectorAll("path").forEach((path, kind) => path.setAttribute("d", outlines[kind]));

  group.onpointermove = ({ clientX, clientY }) => {
    const box = group.getBoundingClientRect();
    const shares = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
    const ranges = shares.map((share) => columns[Math.floor(share * columns.length)]);
    group.querySelector("title").textContent = group.closest(".sampled") ? ranges.join(", ") : ranges[0];
  };
}

// A map is drawn when its item is first opened.
function drawOpenMaps() {
  document.querySelectorAll(".item[open] .cells:not(:has([d]))").forEach(drawMap);
}

if (byId("search")) enableFilters();
document.addEventListener("toggle", drawOpenMaps, true);
drawOpenMaps();
