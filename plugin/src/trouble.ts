// dsh exits on any unhandled rejection, so work that nobody awaits goes through `background`.

import { setTimeout as sleep } from 'node:timers/promises'

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** dsh's own logger prints nothing in the web profile. */
export function log(line: string): void {
  console.error(`dsh-24pa: ${line}`)
}

/** Lets `work` run on, and logs its failure. */
export function background(what: string, work: PromiseLike<unknown>): void {
  work.then(undefined, (error: unknown) => log(`could not ${what}: ${causeOf(error)}`))
}

/** A wait that does not keep dsh from exiting. */
export function pause(ms: number): Promise<undefined> {
  return sleep(ms, undefined, { ref: false })
}

/** The result of `work`, or undefined if it takes longer than `ms`. */
export function within<T>(ms: number, work: PromiseLike<T>): Promise<T | undefined> {
  return Promise.race([work, pause(ms)])
}

/** The wait before the next try, after so many failures in a row. */
export function backoff(failures: number): number {
  return Math.min(50 * 2 ** failures, 30_000)
}
