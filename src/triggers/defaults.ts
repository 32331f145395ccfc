/** For a queue's trigger, and for an async call. It is apart, so that the providers load nothing else with it. */
export const DEFAULT_RETRIES = 5;
