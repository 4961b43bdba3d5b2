/** Stops a handler from being called. */
export type Unsubscribe = () => void;
export {};
