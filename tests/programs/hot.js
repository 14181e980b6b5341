function knownHotFunction(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) | 0; // hot
  return sum;
}

// Through an array, so that the call is not inlined.
const callees = [knownHotFunction, (count) => count, (count) => -count];
function work() {
  for (let round = 0; round < 60; round++) callees[round % callees.length](3e6);
}

work();
console.log("warm");
while (process.argv[2] === "forever") work();
