import { readFileSync } from 'node:fs';

const TICK_MS = 10;

/** From Linux's /proc. */
export function usageOf(pid: number): { cpuMs: number; residentMb: number; peakMb: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (name: string): number =>
    Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  const cpuMs = (Number(fields[11]) + Number(fields[12])) * TICK_MS;
  return { cpuMs, residentMb: megabytes('VmRSS'), peakMb: megabytes('VmHWM') };
}
