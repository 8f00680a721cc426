// Every call starts from one snapshot, in which QuickJS's generator is already seeded. This one stirs the clocks in.

const { performance } = /** @type {{performance: {now(): number}}} */ (/** @type {unknown} */ (globalThis));
let state = 0n;

/** @returns {number} */
Math.random = () => {
  const time = BigInt(Date.now()) + BigInt(Math.trunc(performance.now() * 1e6));
  // SplitMix64.
  state = BigInt.asUintN(64, state + time + 0x9e3779b97f4a7c15n);
  let bits = BigInt.asUintN(64, (state ^ (state >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  return Number((bits ^ (bits >> 31n)) >> 11n) / 2 ** 53;
};

export {};
