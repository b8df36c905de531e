import { setTimeout as sleep } from 'node:timers/promises'

/** Repeats `check` until it gives something truthy without throwing, and returns that. */
export async function eventually(what, check, limitMs = 60_000) {
  const deadline = performance.now() + limitMs
  for (;;) {
    let cause
    try {
      const found = await check()
      if (found) return found
    } catch (error) {
      cause = error
    }
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause })
    await sleep(25)
  }
}
