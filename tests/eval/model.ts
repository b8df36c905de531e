// The model under test: how the environment names it, and what it has used.

export const HOW_TO_NAME_A_MODEL = `No model is configured. Set either
  DEEPSEEK_API_KEY, and if need be DEEPSEEK_BASE_URL and PA24_EVAL_MODEL, for DeepSeek; or
  PA24_EVAL_BASE_URL and PA24_EVAL_MODEL, and if need be PA24_EVAL_API_KEY, for an OpenAI-compatible server.
See docs/eval.md.`

/** Its `name`, and the `env` and `settings` that make it dsh's default. Undefined if none is named. */
export function modelIn(variables) {
  const { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, PA24_EVAL_BASE_URL: baseURL, PA24_EVAL_MODEL: model } = variables
  const chosen = (provider) => ({ 'agent-default-model': { provider, model } })
  if (baseURL) {
    const provider = { api: 'openai-completions', baseURL, apiKeyEnv: 'PA24_EVAL_API_KEY', models: [{ id: model }] }
    const settings = { 'llm-pi-ai': { providers: { eval: provider } }, ...chosen('eval') }
    // dsh wants a key even for a server that does not.
    const env = { PA24_EVAL_API_KEY: variables.PA24_EVAL_API_KEY || 'none', DEEPSEEK_API_KEY: undefined }
    return model ? { name: model, env, settings } : undefined
  }
  if (!DEEPSEEK_API_KEY) return undefined
  const settings = model ? { 'llm-deepseek': { models: [{ id: model }] }, ...chosen('deepseek-official') } : {}
  return { name: model ?? "dsh's default DeepSeek model", env: { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL }, settings }
}

/** Over every session, as dsh recorded them. Input includes what the provider had cached. */
export async function usageOf(dsh) {
  const histories = await Promise.all((await dsh.sessions()).map(({ sessionId }) => dsh.history(sessionId)))
  const replies = histories.flat().filter(({ type }) => type === 'assistant/message')
  const total = (name) => replies.reduce((sum, { data }) => sum + (data.usage?.[name] ?? 0), 0)
  const input = total('inputTokens') + total('cacheReadTokens') + total('cacheWriteTokens')
  return { requests: replies.length, input, output: total('outputTokens') }
}
