export type Transport = "udp" | "webrtc" | "websocket" | "local";
export {};
