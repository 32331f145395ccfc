const multipliers: Record<string, number> = {
  n: 1e-9,
  u: 1e-6,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
  E: 1e18,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
  Pi: 2 ** 50,
  Ei: 2 ** 60,
};

/** The amount that a Kubernetes quantity such as `500m` or `256Mi` stands for, if it is one. */
export function parseQuantity(quantity: string | number): number | undefined {
  const match = /^\+?(\d+(?:\.\d*)?|\.\d+)(?:([eE][+-]?\d+)|([numkMGTPE]|[KMGTPE]i))?$/.exec(
    String(quantity),
  );
  if (!match) return undefined;
  const [, digits, exponent = "", suffix = ""] = match;
  // Rounding removes the error of binary fractions, so that 0.7 and 700m are the same number.
  return Number((Number(digits + exponent) * (multipliers[suffix] ?? 1)).toPrecision(15));
}
