// SPDX-License-Identifier: GPL-2.0-only
// Functions whose names would break a page that took them for markup. node names.js [milliseconds]
const names = ["</script><script>window.broken=1</script>", 'a<b>&"', "<img src=x onerror=window.broken=1>"];
const functions = names.map((name) => new Function(`return { ${JSON.stringify(name)}(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0;
  return sum;
} }`)()[name]);

for (const end = process.cpuUsage().user + 1000 * Number(process.argv[2] ?? 500); process.cpuUsage().user < end;)
  for (const f of functions) f(1000000);
