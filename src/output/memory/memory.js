'use strict';

const element = id => document.getElementById(id);
const {accesses, names} = JSON.parse(element('profile').textContent);

// An access is a run of numbers: these three, and then a value for each key.
const TIME = 0, LATENCY = 1, COST = 2, KEYS = Object.keys(names.keys), SIZE = 3 + KEYS.length;
const MOST_ROWS = 8, BARS_PER_DOUBLING = 2, CELL = 4, LABEL_WIDTH = 150, AXIS_HEIGHT = 18;

const valueAt = (at, key) => key === 'latency' ? barOf(accesses[at + LATENCY]) : accesses[at + 3 + KEYS.indexOf(key)];
const barOf = latency => latency ? Math.floor(BARS_PER_DOUBLING * Math.log2(latency)) : -1;
const startOfBar = bar => Math.ceil(2 ** (bar / BARS_PER_DOUBLING));
const rangeOfBar = bar => `${startOfBar(bar)} to ${startOfBar(bar + 1) - 1} cycles`;
const grouped = number => number.toLocaleString('en');
const make = (tag, members) => Object.assign(document.createElement(tag), members);
const styleOf = name => getComputedStyle(document.documentElement).getPropertyValue(name);

const all = Array.from({length: accesses.length / SIZE}, (_, index) => index * SIZE);
const duration = all.reduce((last, at) => Math.max(last, accesses[at + TIME]), 0) + 1;
const hasLatency = all.some(at => accesses[at + LATENCY]);
const state = {
  filters: new Map(),
  chosen: all,
  pages: []
};

function toggle(key, value) {
  state.filters.get(key) === value ? state.filters.delete(key) : state.filters.set(key, value);
  refresh();
}

// The chosen accesses by their value under a key, the costliest first.
function groupsBy(key) {
  const groups = new Map(), column = 3 + KEYS.indexOf(key), cpuColumn = 3 + KEYS.indexOf('cpu');
  for (const at of state.chosen) {
    const value = accesses[at + column];
    if (!groups.has(value)) groups.set(value, {value, at, count: 0, cost: 0, latency: 0});
    const group = groups.get(value);
    group.count++;
    group.cost += accesses[at + COST];
    group.latency += accesses[at + LATENCY];
    group.isShared ||= accesses[at + cpuColumn] !== accesses[group.at + cpuColumn];
  }
  return [...groups.values()].sort((a, b) => b.cost - a.cost);
}

function tableOf(key, total) {
  const groups = groupsBy(key), table = make('table');
  table.hidden = groups.every(group => names.values[group.value] === 'N/A');
  const headings = ['Share', 'Samples', ...hasLatency ? ['Mean'] : [], names.keys[key]];
  table.createTHead().insertRow().append(...headings.map(text => make('th', {textContent: text})));
  const body = Object.assign(table.createTBody(), {id: key});
  for (const group of groups.slice(0, MOST_ROWS)) {
    const name = names.values[group.value] + (key === 'dcacheline' && group.isShared ? ' (shared by CPUs)' : '');
    const row = Object.assign(body.insertRow(), {title: name, tabIndex: 0, onclick: () => toggle(key, group.value)});
    const mean = hasLatency ? [(group.latency / group.count).toFixed(0)] : [];
    for (const text of [`${(100 * group.cost / total).toFixed(2)}%`, grouped(group.count), ...mean, name])
      row.insertCell().textContent = text;
    row.classList.toggle('chosen', state.filters.has(key));
    row.onkeydown = event => event.key === 'Enter' && row.click();
  }
  return table;
}

// The bars span all accesses, so that a filter does not move them.
const barRange = all.reduce(([low, high], at) => {
  const bar = valueAt(at, 'latency');
  return bar < 0 ? [low, high] : [Math.min(low, bar), Math.max(high, bar)];
}, [Infinity, -1]);

function showBars() {
  const [low, high] = barRange, counts = new Array(Math.max(high - low + 1, 0)).fill(0);
  for (const at of state.chosen)
    if (accesses[at + LATENCY]) counts[valueAt(at, 'latency') - low]++;
  const most = Math.max(...counts, 1);
  element('bars').replaceChildren(...counts.map((count, index) => {
    const bar = low + index, title = `${rangeOfBar(bar)}: ${grouped(count)} samples`;
    const button = make('button', {title, textContent: startOfBar(bar), onclick: () => toggle('latency', bar)});
    button.style.setProperty('--share', count / most);
    return button;
  }));
}

// Pages that were never touched take no room, or the heap and the stack would be two lines far apart.
function listPages() {
  const address = page => BigInt(names.values[page.value]), process = page => valueAt(page.at, 'pid');
  const pages = groupsBy('page').filter(page => names.values[page.value] !== 'N/A');
  for (const page of pages) Object.assign(page, {address: address(page), process: process(page)});
  return pages.sort((a, b) => a.process - b.process || (a.address < b.address ? 1 : -1));
}

function drawAxes(pen, width, height) {
  pen.globalAlpha = 1;
  pen.fillStyle = styleOf('--faint');
  pen.font = '11px ui-monospace, monospace';
  const step = Math.ceil(state.pages.length / (height / 28));
  for (let index = 0; index < state.pages.length; index += step)
    pen.fillText(names.values[state.pages[index].value], 8, index * height / state.pages.length + 10);
  for (let part = 0; part < 5; part++)
    pen.fillText(`${(duration * part / 5e6).toFixed(3)} s`, LABEL_WIDTH + width * part / 5, height + 13);
}

function drawMap() {
  const canvas = element('map'), width = canvas.clientWidth - LABEL_WIDTH, height = canvas.clientHeight - AXIS_HEIGHT;
  Object.assign(canvas, {width: canvas.clientWidth * devicePixelRatio, height: canvas.clientHeight * devicePixelRatio});
  const pen = canvas.getContext('2d'), places = new Map(state.pages.map((page, index) => [page.value, index]));
  const columns = Math.max(Math.floor(width / CELL), 1),
        rows = Math.min(Math.max(Math.floor(height / CELL), 1), places.size);
  const costs = new Float64Array(rows * columns);
  for (const at of state.chosen) {
    const row = Math.floor(places.get(valueAt(at, 'page')) * rows / places.size);
    if (row >= 0) costs[row * columns + Math.floor(accesses[at + TIME] * columns / duration)] += accesses[at + COST];
  }
  const most = Math.log1p(costs.reduce((a, b) => Math.max(a, b), 1));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = styleOf('--accent');
  costs.forEach((cost, cell) => {
    if (!cost) return;
    pen.globalAlpha = 0.25 + 0.75 * Math.log1p(cost) / most;
    pen.fillRect(LABEL_WIDTH + cell % columns * CELL, Math.floor(cell / columns) * height / rows, CELL, height / rows);
  });
  drawAxes(pen, width, height);
}

function pageAt(event) {
  const {top, height} = element('map').getBoundingClientRect();
  return state.pages[Math.floor((event.clientY - top) / (height - AXIS_HEIGHT) * state.pages.length)];
}

function describe(page) {
  const [address, variable, pid] = ['page', 'symbol_daddr', 'pid'].map(key => names.values[valueAt(page.at, key)]);
  element('detail').value = `${address} · ${grouped(page.count)} samples · first in ${variable} · process ${pid}`;
}

function showSummary() {
  const latencies = Float64Array.from(state.chosen, at => accesses[at + LATENCY]).filter(Boolean).sort();
  const percentile = percent => `p${percent} ${latencies[Math.ceil(latencies.length * percent / 100) - 1]}`;
  const spread = latencies.length ? `; latency ${[50, 90, 99].map(percentile).join(', ')}` : '';
  const part = all.length < names.count ? ` (the page has ${grouped(all.length)} of ${grouped(names.count)})` : '';
  element('summary').value = `${grouped(state.chosen.length)} samples${part}${spread}`;
  element('filters').replaceChildren(
      ...[...state.filters].map(([key, value]) => make('button', {
                                  textContent: `× ${key === 'latency' ? rangeOfBar(value) : names.values[value]}`,
                                  onclick: () => toggle(key, value)
                                })));
}

function refresh() {
  const filters = [['event', +element('event').value], ...state.filters];
  state.chosen = all.filter(at => filters.every(([key, value]) => valueAt(at, key) === value));
  state.pages = listPages();
  const total = state.chosen.reduce((sum, at) => sum + accesses[at + COST], 0);
  element('keys').replaceChildren(...KEYS.slice(1).map(key => tableOf(key, total)));
  showSummary();
  showBars();
  drawMap();
}

document.title = element('title').textContent = names.title;
for (const {value} of groupsBy('event')) element('event').add(new Option(names.values[value], value));
element('latencies').hidden = !hasLatency;
element('event').onchange = refresh;
element('map').onmousemove = event => pageAt(event) && describe(pageAt(event));
element('map').onclick = event => pageAt(event) && toggle('page', pageAt(event).value);
document.body.onkeydown = event => event.key === 'Escape' && refresh(state.filters.clear());
window.onresize = matchMedia('(prefers-color-scheme: dark)').onchange = drawMap;
refresh();
