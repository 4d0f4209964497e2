'use strict';

const element = id => document.getElementById(id);
const profile = JSON.parse(element('profile').textContent);

const KINDS = profile.names.kinds.map(([name]) => name);
const TONES = profile.names.kinds.map(([, hue, saturation]) => `${hue} ${saturation}%`);
const THREAD = KINDS.indexOf('thread'), ROW = 18, MOST_ROWS = 300, DEEPEST = 900;

const functions = profile.names.functions.map(([name, binary, kind], id) => ({id, name, binary, kind}));
const everything = {
  name: 'all',
  binary: '',
  kind: THREAD
};

// The tree of stacks. Node 0 is the root, and a node comes after its parent.
const nodeCount = profile.nodes.length / 2 + 1;
const [parent, functionOf, firstChild, nextSibling] = [0, 1, 2, 3].map(() => new Int32Array(nodeCount));
const [self, total, selfSamples, samples] = [0, 1, 2, 3].map(() => new Float64Array(nodeCount));
// Whether none of a node's callers is the same function, so that recursion counts once.
const isOutermost = new Uint8Array(nodeCount);

const state = {
  range: null,
  sort: 'self',
  chosen: null,
  matches: null,
  zoom: null,
  cursor: null,
  boxes: [],
  strip: []
};

function linkNodes() {
  for (let node = 1; node < nodeCount; node++) {
    parent[node] = node - profile.nodes[2 * node - 2];
    functionOf[node] = profile.nodes[2 * node - 1];
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  const open = new Int32Array(functions.length);
  for (let node = firstChild[0]; node;) {
    isOutermost[node] = !open[functionOf[node]]++;
    let next = firstChild[node];
    for (; !next && node; node = parent[node]) {
      open[functionOf[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
}

function chosenContexts() {
  const event = +element('event').value, [name, tid] = element('thread').value.split(' '), wanted = [];
  for (let at = 0; at < profile.contexts.length; at += 3) {
    const [itsEvent, itsTid, itsName] = profile.contexts.slice(at, at + 3);
    wanted.push(itsEvent === event && (!name || itsName === +name) && (!tid || itsTid === +tid));
  }
  return wanted;
}

function weighNodes() {
  const wanted = chosenContexts();
  self.fill(0);
  selfSamples.fill(0);
  state.strip = new Float64Array(profile.sliceCount);
  for (const slice of profile.slices) {
    const isInRange = !state.range || (slice[0] >= state.range[0] && slice[0] <= state.range[1]);
    for (let at = 1; at < slice.length; at += 3) {
      if (!wanted[profile.stacks[2 * slice[at] + 1]]) continue;
      state.strip[slice[0]] += slice[at + 2];
      if (!isInRange) continue;
      const node = profile.stacks[2 * slice[at]] + 1;
      selfSamples[node] += slice[at + 1];
      self[node] += slice[at + 2];
    }
  }
  total.set(self);
  samples.set(selfSamples);
  for (let node = nodeCount; --node;) {
    total[parent[node]] += total[node];
    samples[parent[node]] += samples[node];
  }
  for (const item of functions) item.self = item.total = 0;
  for (let node = 1; node < nodeCount; node++) {
    functions[functionOf[node]].self += self[node];
    if (isOutermost[node]) functions[functionOf[node]].total += total[node];
  }
}

// A frame is a box of the graph. Its children are worked out only once it is wide enough to be drawn.
function calleesOf(frame) {
  const found = [];
  for (let node = firstChild[frame.node]; node; node = nextSibling[node])
    if (total[node])
      found.push({node, function: functions[functionOf[node]], weight: total[node], samples: samples[node]});
  return found;
}

// `walks` has pairs: how far up a stack the frame is, and the node in which that stack was sampled.
function callersOf(frame) {
  const found = new Map();
  const add = (node, leaf) => {
    const id = functionOf[node];
    if (!found.has(id)) found.set(id, {walks: [], function: functions[id], weight: 0, samples: 0});
    const caller = found.get(id);
    caller.walks.push(node, leaf);
    caller.weight += self[leaf];
    caller.samples += selfSamples[leaf];
  };
  if (frame.walks) {
    for (let at = 0; at < frame.walks.length; at += 2)
      if (parent[frame.walks[at]]) add(parent[frame.walks[at]], frame.walks[at + 1]);
  } else {
    for (let node = 0; node < nodeCount; node++)
      if (self[node]) add(node, node);
  }
  return [...found.values()];
}

const byName = (a, b) => a.name < b.name ? -1 : +(a.name > b.name);

function childrenOf(frame) {
  if (!frame.children) {
    const isInverted = element('inverted').checked;
    frame.children = isInverted ? callersOf(frame) : calleesOf(frame);
    frame.children.sort((a, b) => isInverted ? b.weight - a.weight : byName(a.function, b.function));
    for (const child of frame.children) child.parent = frame;
  }
  return frame.children;
}

const ancestry = frame => frame ? [...ancestry(frame.parent), frame] : [];
const percent = (part, whole = total[0]) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
const grouped = number => number.toLocaleString('en');
const amount = (weight, count) =>
    profile.names.hasDurations ? `${grouped(weight / 1e6)} ms` : `${grouped(count)} samples`;
const styleOf = name => getComputedStyle(document.documentElement).getPropertyValue(name);

function layOut(width) {
  const boxes = ancestry(state.zoom).map((frame, depth) => ({frame, depth, left: 0, width}));
  for (let at = boxes.length - 1; at < boxes.length && boxes[at].depth < DEEPEST; at++) {
    let left = boxes[at].left;
    for (const frame of childrenOf(boxes[at].frame)) {
      const itsWidth = width * frame.weight / state.zoom.weight;
      if (itsWidth >= 0.5) boxes.push({frame, depth: boxes[at].depth + 1, left, width: itsWidth});
      left += itsWidth;
    }
  }
  return boxes;
}

function penFor(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function colourOf(item, light) {
  item.shade ??= [...item.name.slice(0, 40)].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 13, 0) - 6;
  const isDimmed = (state.matches || state.chosen) && !state.matches?.[item.id] && item !== state.chosen;
  return `hsl(${TONES[item.kind]} ${light + item.shade}% / ${isDimmed ? 0.25 : 1})`;
}

function drawGraph() {
  const canvas = element('graph'), light = +styleOf('--light'), ink = styleOf('--ink');
  state.boxes = layOut(canvas.clientWidth);
  canvas.style.height = `${(state.boxes.at(-1).depth + 1) * ROW}px`;
  const pen = penFor(canvas);
  pen.font = '12px ui-monospace, monospace';
  pen.strokeStyle = ink;
  const letterWidth = pen.measureText('m').width;
  for (const {frame, depth, left, width} of state.boxes) {
    const name = frame.function.name, room = Math.floor((width - 6) / letterWidth);
    pen.fillStyle = colourOf(frame.function, light);
    pen.fillRect(left, depth * ROW, width - (width > 3), ROW - 1);
    if (frame === state.cursor) pen.strokeRect(left + 0.5, depth * ROW + 0.5, width - 2, ROW - 2);
    pen.fillStyle = ink;
    if (room > 2) pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 3, depth * ROW + 13);
  }
}

function drawStrip() {
  const canvas = element('strip'), pen = penFor(canvas), height = canvas.clientHeight;
  const width = canvas.clientWidth / profile.sliceCount, most = Math.max(...state.strip, 1);
  pen.fillStyle = styleOf('--accent');
  state.strip.forEach((weight, slice) => {
    pen.globalAlpha = !state.range || (slice >= state.range[0] && slice <= state.range[1]) ? 0.8 : 0.2;
    pen.fillRect(slice * width, height, width - 1, (4 - height) * weight / most);
  });
}

function fillTable(id, items, numbersOf) {
  element(id).replaceChildren(...items.slice(0, MOST_ROWS).map(item => {
    const row = document.createElement('tr');
    for (const text of [...numbersOf(item).map(weight => percent(weight)), item.name])
      row.insertCell().textContent = text;
    Object.assign(row, {title: `${item.name}\n${item.binary} (${KINDS[item.kind]})`, tabIndex: 0});
    row.classList.toggle('chosen', item === state.chosen);
    row.onclick = () => choose(item);
    row.onkeydown = event => event.key === 'Enter' && choose(item);
    return row;
  }));
}

function showRelated() {
  const callers = new Map(), callees = new Map(), id = state.chosen?.id;
  const add = (sums, other, node) => sums.set(functions[other], (sums.get(functions[other]) ?? 0) + total[node]);
  element('related').hidden = !state.chosen;
  for (let node = 1; state.chosen && node < nodeCount; node++) {
    if (!total[node] || !isOutermost[node] || !parent[node]) continue;
    if (functionOf[node] === id) add(callers, functionOf[parent[node]], node);
    if (functionOf[parent[node]] === id) add(callees, functionOf[node], node);
  }
  for (const [table, sums] of Object.entries({callers, callees}))
    fillTable(table, [...sums.keys()].sort((a, b) => sums.get(b) - sums.get(a)), item => [sums.get(item)]);
}

function showFunctions() {
  const items = functions.filter(item => item.total && item.kind !== THREAD && (state.matches?.[item.id] ?? true));
  items.sort(state.sort === 'name' ? byName : (a, b) => b[state.sort] - a[state.sort]);
  fillTable('rows', items, item => [item.self, item.total]);
  for (const button of document.querySelectorAll('th button'))
    button.classList.toggle('sorted', button.dataset.key === state.sort);
  showRelated();
}

function sortBy(key) {
  state.sort = key;
  showFunctions();
}

function choose(item) {
  state.chosen = item === state.chosen ? null : item;
  showFunctions();
  element('rows').querySelector('.chosen')?.focus();
  drawGraph();
}

// Names are full of what patterns treat specially, so either reading of the text is a match.
function matcherFor(text) {
  try {
    const pattern = new RegExp(text);
    return name => name.includes(text) || pattern.test(name);
  } catch {
    return name => name.includes(text);
  }
}

function search() {
  const text = element('search').value, isMatch = matcherFor(text), isUnder = new Uint8Array(nodeCount);
  state.matches = text ? functions.map(item => isMatch(item.name)) : null;
  let weight = 0;
  for (let node = 1; text && node < nodeCount; node++) {
    isUnder[node] = isUnder[parent[node]] || state.matches[functionOf[node]];
    weight += isUnder[node] * self[node];
  }
  element('matched').value = text ? `${percent(weight)} matched` : '';
  showFunctions();
  drawGraph();
}

function describe(frame) {
  const {name, binary, kind} = frame.function, place = binary ? ` · ${binary} (${KINDS[kind]})` : '';
  element('detail').value = `${percent(frame.weight)} · ${amount(frame.weight, frame.samples)} · ${name}${place}`;
}

function moveTo(frame, zooms) {
  if (zooms || !state.boxes.some(box => box.frame === frame)) state.zoom = frame;
  state.cursor = frame;
  describe(frame);
  drawGraph();
}

// The zoom stays on the same stack, as far as that is still there.
function refresh() {
  const path = ancestry(state.zoom).slice(1), seconds = slice => (slice * profile.sliceLength / 1e9).toFixed(3);
  weighNodes();
  state.zoom = {node: 0, function: everything, weight: total[0], samples: samples[0]};
  for (const old of path) {
    const same = childrenOf(state.zoom).find(frame => frame.function === old.function);
    if (!same) break;
    state.zoom = same;
  }
  state.cursor = state.zoom;
  describe(state.cursor);
  const [first, last] = state.range ?? [0, profile.sliceCount - 1];
  const times = profile.sliceCount > 1 ? `, ${seconds(first)} to ${seconds(last + 1)} s` : '';
  element('summary').value = amount(total[0], samples[0]) + times;
  drawStrip();
  search();
}

function frameAt(event) {
  const {left, top} = element('graph').getBoundingClientRect(), x = event.clientX - left;
  const depth = Math.floor((event.clientY - top) / ROW);
  return state.boxes.find(box => box.depth === depth && x >= box.left && x < box.left + box.width)?.frame;
}

function onGraphKey(event) {
  const frame = state.cursor, siblings = frame.parent?.children ?? [], at = siblings.indexOf(frame);
  const heaviest = childrenOf(frame).reduce((a, b) => a?.weight >= b.weight ? a : b, null);
  const moves = {
    ArrowUp: frame.parent,
    ArrowDown: heaviest,
    ArrowLeft: siblings[at - 1],
    ArrowRight: siblings[at + 1],
    Enter: frame
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  if (moves[event.key]) moveTo(moves[event.key], event.key === 'Enter');
  const top = (ancestry(state.cursor).length - 1) * ROW, scroller = element('scroller');
  scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top + ROW - scroller.clientHeight);
}

function setRange(...ends) {
  state.range = ends.map(end => Math.max(0, Math.min(end, profile.sliceCount - 1))).sort((a, b) => a - b);
}

function listenToStrip(strip) {
  const sliceAt = event => Math.floor(event.clientX / strip.clientWidth * profile.sliceCount);
  strip.onpointerdown = down => {
    state.range = null;
    window.onpointermove = event => {
      setRange(sliceAt(down), sliceAt(event));
      drawStrip();
    };
    window.onpointerup = () => {
      window.onpointermove = window.onpointerup = null;
      refresh();
    };
  };
  strip.onkeydown = event => {
    const step = {ArrowLeft: -5, ArrowRight: 5}[event.key], [first, last] = state.range ?? [0, profile.sliceCount - 1];
    if (!step) return;
    setRange(first + (event.shiftKey ? 0 : step), last + (event.shiftKey ? step : 0));
    refresh();
  };
}

function onKey(event) {
  if (event.key === 'Escape') {
    element('search').value = '';
    state.range = state.zoom = state.chosen = null;
    refresh();
    element('graph').focus({preventScroll: true});
  } else if (event.target.matches('select, [type=search]') || event.ctrlKey || event.metaKey) {
    return;
  } else if (event.key === '/') {
    event.preventDefault();
    element('search').focus();
  } else if (event.key === 'i') {
    element('inverted').click();
  }
}

function fillThreads() {
  const threads = new Map();
  for (let at = 0; at < profile.contexts.length; at += 3) {
    const name = functions[profile.contexts[at + 2]];
    threads.set(name, (threads.get(name) ?? new Set()).add(profile.contexts[at + 1]));
  }
  element('thread').add(new Option('All threads', ''));
  for (const item of [...threads.keys()].sort(byName)) {
    element('thread').add(new Option(item.name, item.id));
    for (const tid of threads.get(item).size > 1 ? threads.get(item) : [])
      element('thread').add(new Option(`\u2003${item.name} ${tid | 0}`, `${item.id} ${tid}`));
  }
}

function drawAll() {
  element('legend').replaceChildren(...KINDS.map((name, kind) => {
    const sample = Object.assign(document.createElement('span'), {textContent: name});
    sample.style.background = `hsl(${TONES[kind]} ${styleOf('--light')}%)`;
    return sample;
  }));
  drawStrip();
  drawGraph();
}

function listen() {
  const graph = element('graph');
  graph.onmousemove = event => describe(frameAt(event) ?? state.cursor);
  graph.onclick = event => frameAt(event) && moveTo(frameAt(event), true);
  graph.onkeydown = onGraphKey;
  listenToStrip(element('strip'));
  element('event').onchange = element('thread').onchange = element('inverted').onchange = refresh;
  element('search').oninput = search;
  for (const button of document.querySelectorAll('th button')) button.onclick = () => sortBy(button.dataset.key);
  document.body.onkeydown = onKey;
  window.onresize = matchMedia('(prefers-color-scheme: dark)').onchange = drawAll;
}

document.title = element('title').textContent = profile.names.title;
for (const [index, name] of profile.names.events.entries())
  if (name !== null) element('event').add(new Option(name, index));
element('strip').hidden = profile.sliceCount === 1;
fillThreads();
linkNodes();
refresh();
drawAll();
listen();
element('graph').focus({preventScroll: true});
