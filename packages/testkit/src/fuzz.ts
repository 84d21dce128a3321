import * as fc from 'fast-check';

/** `npm run fuzz` multiplies the number of cases by this, and adds those that are too slow for every run. */
export const EFFORT = Number(process.env.OUTFALL_FUZZ_EFFORT ?? 1);

/** For fast-check. A long run takes a new seed unless it is given one, and a failure prints it. */
export function runs(count: number): { seed: number; numRuns: number } {
  const seed = process.env.OUTFALL_FUZZ_SEED ?? (EFFORT > 1 ? Date.now() : 1);
  return { seed: Number(seed), numRuns: count * EFFORT };
}

const piece = fc.oneof(
  fc.constantFrom(...'\0\t\n\r "\'`\\#$%&*+,-./:;<=>?@[]_{|}09eETZ\u00a0\u2028\ufeff\u202e“İß😀', '\ud83d'),
  fc.constantFrom(
    '%00',
    '%ff',
    '%2F',
    '\\u0000',
    '..',
    '://',
    '[::1]',
    '__proto__',
    'constructor',
    'toString',
  ),
  fc.constantFrom('null', 'true', '{}', '[]', '-1', '1e999', '2147483648', '9007199254740993', '9999999'),
  fc.string({ unit: 'binary', maxLength: 4 }),
);

/** One of the samples, with a few stretches cut, replaced or repeated. Noise alone gets past no first check. */
export function damaged(...samples: string[]): fc.Arbitrary<string> {
  const edit = fc.record({
    at: fc.noBias(fc.nat()),
    cut: fc.constantFrom(0, 0, 1, 1, 3, 12, 1e6),
    put: fc.option(piece, { freq: 3 }),
    copies: fc.constantFrom(0, 1, 1, 1, 2, 70),
  });
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, { at, cut, put, copies }) => {
      const start = at % (text.length + 1);
      return (
        text.slice(0, start) +
        (put ?? text.slice(start, start + cut)).repeat(copies) +
        text.slice(start + cut)
      );
    }, sample),
  );
}

/** One of the samples, with a value somewhere in it damaged, of another type, or gone. */
export function misshapen(...samples: unknown[]): fc.Arbitrary<unknown> {
  return fc.constantFrom(...samples).chain((sample) => {
    const other = fc.oneof(
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom(undefined, null, [null], 2 ** 53, -1, 0.5),
    );
    if (typeof sample === 'string') return fc.oneof(other, damaged(sample), damaged(sample));
    const entries = Object.entries(sample ?? {});
    if (entries.length === 0) return other;
    const within = fc
      .noBias(fc.constantFrom(...entries))
      .chain(([field, value]) =>
        misshapen(value).map((wrong) => Object.assign(structuredClone(sample as object), { [field]: wrong })),
      );
    return fc.oneof({ arbitrary: other, weight: 1 }, { arbitrary: within, weight: 12 });
  });
}

/** Long runs of what a pattern may backtrack over, in the middle of a sample. A slow parser times the test out. */
export function pumped(sample: string, length: number): string[] {
  const units = [...' \n#"\\a0/.,=:%<-[{', 'a.', 'a=b,', '#\n', '\\"', '<a', 'a=1\n', '-----BEGIN '];
  return units.flatMap((unit) =>
    [0, sample.length >> 1, sample.length].map(
      (at) =>
        `${sample.slice(0, at)}${unit.repeat((length - sample.length - 1) / unit.length)}!${sample.slice(at)}`,
    ),
  );
}
