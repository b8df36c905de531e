// Searches through dsh's web service, with whichever provider the owner has set there.

import type { Search, Searched } from '../protocol.ts'
import { causeOf } from '../trouble.ts'
import type { Context } from './api.ts'

/** dsh's codes for a provider or a key that is missing. */
const NOT_SET_UP = /^WEB_PROVIDER_(UNAVAILABLE|AMBIGUOUS|CONFIGURED_\w+|CREDENTIAL_MISSING)$/

export async function search(ctx: Context, { query, most, limit_ms }: Search): Promise<Searched> {
  const web = ctx.get('web')
  if (!web) return { NotSetUp: 'this dsh has no web service' }
  try {
    const { content, sources } = await web.search({ query, maxResults: most }, AbortSignal.timeout(limit_ms))
    const pages = sources.map(({ url, title = '', snippet = '', publishedAt = '' }) => {
      return { url, title, snippet, published: publishedAt }
    })
    return { Found: { answer: content ?? '', pages } }
  } catch (error) {
    const code = error instanceof Error && 'code' in error ? String(error.code) : ''
    return NOT_SET_UP.test(code) ? { NotSetUp: causeOf(error) } : { Failed: causeOf(error) }
  }
}
