/** Works each answer out once. It is for objects that are never edited, such as a mirror's. */
export function memoize<From extends object, To>(derive: (object: From) => To): (object: From) => To {
  const answers = new WeakMap<From, To>();
  return (object) => answers.getOrInsertComputed(object, derive);
}
