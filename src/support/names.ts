export function isDnsLabel(name: string, longest = 63): boolean {
  return name.length <= longest && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(name);
}

export function isDnsSubdomain(name: string): boolean {
  return name.length <= 253 && name.split(".").every((label) => isDnsLabel(label));
}

export function isLabelValue(value: string): boolean {
  return value.length <= 63 && /^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$/.test(value);
}

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  return name !== "" && isLabelValue(name) && (slash === -1 || isDnsSubdomain(key.slice(0, slash)));
}

/** A key of a Secret or ConfigMap, which becomes a file's name. */
export function isDataKey(key: string): boolean {
  return /^[-\w.]{1,253}$/.test(key) && key !== "." && !key.startsWith("..");
}

export function isQueueName(name: string): boolean {
  return /^[\w.-]{1,100}$/.test(name);
}

/** Takes a URL's `hostname`. */
export function isLoopbackHost(hostname: string): boolean {
  return /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}
