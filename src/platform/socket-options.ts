// What Bun's UDP socket has no option for, set through libc. The numbers are Linux's; elsewhere nothing is done.
import { dlopen } from "bun:ffi";

const SOL_SOCKET = 1;
const SO_SNDBUF = 7;
const SO_RCVBUF = 8;
const IPPROTO_IP = 0;
const IP_RECVERR = 11;
const IPPROTO_IPV6 = 41;
const IPV6_RECVERR = 25;

export const SOCKET_BUFFER_BYTES = 4 * 2 ** 20;

interface Libc {
  dup(fd: number): number;
  setsockopt(fd: number, level: number, name: number, value: Int32Array, length: number): number;
  getsockopt(fd: number, level: number, name: number, value: Int32Array, length: Int32Array): number;
}

function openLibc(): Libc | undefined {
  if (process.platform !== "linux") return undefined;
  for (const name of ["libc.so.6", "libc.so"]) {
    try {
      return dlopen(name, {
        dup: { args: ["i32"], returns: "i32" },
        setsockopt: { args: ["i32", "i32", "i32", "ptr", "u32"], returns: "i32" },
        getsockopt: { args: ["i32", "i32", "i32", "ptr", "ptr"], returns: "i32" },
      }).symbols;
    } catch {
      // musl has the second name.
    }
  }
  return undefined;
}

const libc = openLibc();

export function duplicateDescriptor(fd: number): number | undefined {
  const copy = libc?.dup(fd) ?? -1;
  return copy < 0 ? undefined : copy;
}

/** Otherwise a send to a player who has gone makes the next send fail, whoever that one is for. */
export function ignoreIcmpErrors(fd: number): void {
  libc?.setsockopt(fd, IPPROTO_IP, IP_RECVERR, Int32Array.of(0), 4);
  libc?.setsockopt(fd, IPPROTO_IPV6, IPV6_RECVERR, Int32Array.of(0), 4);
}

/** Gives a warning for each buffer that the system keeps smaller. */
export function sizeBuffers(fd: number, wantedBytes: number): string[] {
  if (!libc) return ["the UDP buffers keep this system's default size, so a burst of packets may be lost"];
  return Object.entries({ rmem_max: SO_RCVBUF, wmem_max: SO_SNDBUF }).flatMap(([cap, option]) => {
    const value = Int32Array.of(wantedBytes);
    libc.setsockopt(fd, SOL_SOCKET, option, value, 4);
    libc.getsockopt(fd, SOL_SOCKET, option, value, Int32Array.of(4));
    // Linux reports twice what it granted.
    const grantedBytes = value[0] / 2;
    if (grantedBytes >= wantedBytes) return [];
    return [
      `a UDP buffer is capped at ${grantedBytes} bytes, so a burst may be lost. Run: sysctl -w net.core.${cap}=${wantedBytes}`,
    ];
  });
}
