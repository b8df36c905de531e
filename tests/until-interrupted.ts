// The frame of the demo and the benchmark.

/** Runs `script` until it ends, fails or gets a signal. Then closes the world and exits. */
export async function untilInterrupted(world, script) {
  // The listeners stay, so that a second Ctrl-C does not cut the clean-up short.
  const interrupted = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve)
  })
  try {
    await Promise.race([script(), interrupted])
  } catch (error) {
    console.error(error, world.dsh?.process?.stderr ?? '')
    process.exitCode = 1
  }
  await world.close()
  process.exit()
}
