const MOST = 1_000_000;

function isPrime(number) {
  for (let divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor === 0) return false;
  }
  return true;
}

module.exports = async ({ request }) => {
  const n = Number(request.query.n ?? 50_000);
  if (!Number.isInteger(n) || n < 1 || n > MOST) {
    return { status: 400, body: { error: `n must be a whole number from 1 to ${MOST}` } };
  }
  let primes = 0;
  for (let number = 2; number <= n; number++) {
    if (isPrime(number)) primes++;
  }
  return { body: { n, primes } };
};
