// Loads a trace into Perfetto's own engine, and prints the rows of each query as a line of JSON.
// Usage: node perfetto.js DIRECTORY_OF_THE_ENGINE TRACE QUERY...
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const vm = require('node:vm');

const [directory, trace, ...queries] = process.argv.slice(2);

// As much of protobuf as the engine's RPC needs.
const varint = (n) => (n < 128 ? [n] : [(n % 128) | 128, ...varint(Math.floor(n / 128))]);
const number = (field, n) => Buffer.from([...varint(field * 8), ...varint(n)]);
const bytes = (field, content) =>
    Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(content.length)]), content]);

function* varints(buffer, at = {
  offset: 0
}) {
  while (at.offset < buffer.length) {
    let value = 0n;
    for (let shift = 0n, byte = 128; byte & 128; shift += 7n) {
      byte = buffer[at.offset++];
      value |= BigInt(byte & 127) << shift;
    }
    yield value;
  }
}

// The values of one field that holds bytes or messages, in all of the messages.
function field(messages, wanted) {
  const found = [];
  for (const message of messages) {
    const at = {offset: 0};
    const numbers = varints(message, at);
    for (const tag of numbers) {
      const type = Number(tag & 7n);
      const value = type === 0 || type === 2 ? Number(numbers.next().value) : 0;
      const size = {0: 0, 1: 8, 2: value, 5: 4}[type];
      if (Number(tag >> 3n) === wanted) found.push(message.subarray(at.offset, at.offset + size));
      at.offset += size;
    }
  }
  return found;
}

function fail(errors) {
  if (errors.join('')) throw new Error(errors.join(''));
}

function* cells(batch) {
  const integers = varints(Buffer.concat(field([batch], 2)));
  const reals = Buffer.concat(field([batch], 3));
  const strings = Buffer.concat(field([batch], 5)).toString().split('\0').values();
  let real = 0;
  for (const type of varints(Buffer.concat(field([batch], 1)))) {
    if (type === 2n)
      yield Number(BigInt.asIntN(64, integers.next().value));
    else if (type === 3n)
      yield reals.readDoubleLE(8 * real++);
    else
      yield type === 4n ? strings.next().value : null;
  }
}

function ask() {
  let replies = [];
  let sequence = 0;
  const port = {postMessage: (data) => replies.push(Buffer.from(data))};
  globalThis.onmessage({data: port});
  const call = (method, argument = Buffer.alloc(0)) => {
    replies = [];
    port.onmessage({data: bytes(1, Buffer.concat([number(1, sequence++), number(2, method), argument]))});
    return field([Buffer.concat(replies)], 1);
  };
  fail(field(field(call(1, bytes(101, fs.readFileSync(trace))), 201), 2));
  call(2);
  for (const query of queries) {
    const results = field(call(3, bytes(103, bytes(1, Buffer.from(query)))), 203);
    fail(field(results, 2));
    const width = field(results.slice(0, 1), 1).length;
    const all = field(results, 3).flatMap((batch) => [...cells(batch)]);
    const rows = Array.from({length: all.length / width}, (_, i) => all.slice(i * width, (i + 1) * width));
    process.stdout.write(`rows ${JSON.stringify(rows)}\n`);
  }
}

// The engine expects to be a worker in a browser.
class LocalRequest {
  open(_method, url) {
    this.name = path.basename(url);
  }

  send() {
    this.response = new Uint8Array(fs.readFileSync(path.join(directory, this.name))).buffer;
    this.status = 200;
    this.onload?.();
  }
}

Object.assign(globalThis, {
  self: globalThis,
  importScripts() {},
  location: {href: 'file:///engine'},
  XMLHttpRequest: LocalRequest,
  fetch: undefined,
  ask,
});
const engine = fs.readFileSync(path.join(directory, 'engine_bundle.js'), 'utf8');
vm.runInThisContext(engine.replace('selfWorker.onmessage = (msg)', 'wasmBridge.whenInitialized.then(ask); $&'));
