// Keeps node and its JIT busy for the given number of seconds.
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function countWords(text) {
  const counts = new Map();
  for (const word of text.split(/\W+/)) counts.set(word, (counts.get(word) || 0) + 1);
  return counts.size;
}

const deadline = Date.now() + 1000 * Number(process.argv[2]);
while (Date.now() < deadline) {
  const rows = Array.from({length: 2000}, (_, id) => ({id, name: `row ${(id * 7919) % 1000}`}));
  const text = JSON.stringify(rows.sort((a, b) => a.name.localeCompare(b.name)));
  countWords(text);
  JSON.parse(text);
  fibonacci(25);
}
