// Photos of notebook pages, made on the spot, and ways to hand them in.

import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const HEIC = Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic', 'latin1')

const be16 = (...values) => values.flatMap((value) => [value >> 8, value & 255])
const segment = (marker, bytes) => [0xff, marker, ...be16(bytes.length + 2), ...bytes]
/** A Huffman table in which the symbols from 0 have codes of four bits, each its own number. */
const huffman = (id, symbols) => [id, 0, 0, 0, symbols, ...Array(12).fill(0), ...Array(symbols).keys()]

function exif(orientation, taken) {
  const entry = (tag, type, count, ...value) => be16(tag, type, 0, count, ...value)
  const first = [0, 2, ...entry(0x112, 3, 1, orientation, 0), ...entry(0x8769, 4, 1, 0, 38), 0, 0, 0, 0]
  const time = [...Buffer.from(`${taken?.replaceAll('-', ':')} 12:00:00\0`)]
  const second = taken ? [0, 1, ...entry(0x9003, 2, 20, 0, 56), 0, 0, 0, 0, ...time] : [0, 0, 0, 0, 0, 0]
  return segment(0xe1, [...Buffer.from('Exif\0\0MM\0*\0\0\0\x08'), ...first, ...second])
}

/**
 * A colour JPEG, by default as a phone held upright stores it: 12 megapixels on their side, in about 3 MB. `seed` decides
 * the strokes, and `shot` only the grain. `claims` are dimensions for its header other than the true ones.
 */
export function photo(seed, { width = 4000, height = 3000, orientation = 6, shot = 0, taken = '', claims = [] } = {}) {
  const [columns, rows] = [Math.ceil(width / 8), Math.ceil(height / 8)]
  const scan = Buffer.alloc(columns * rows * 48)
  let [length, held, count, last, grain] = [0, 0, 0, 0, seed * 7919 + shot + 1]
  const put = (bits, size) => {
    held = (held << size) | bits
    for (count += size; count >= 8; count -= 8) {
      scan[length++] = held >> (count - 8)
      if (scan[length - 1] === 0xff) length++
    }
  }
  for (let block = 0; block < columns * rows; block++) {
    const cell = Math.floor(((block % columns) * 40) / columns) * 41 + Math.floor((block * 40) / columns / rows)
    const level = Math.abs(Math.sin(cell * 12.9898 + seed * 78.233) * 43758.5453) % 1 < 0.25 ? -80 : 100
    const step = level - last
    const size = 32 - Math.clz32(Math.abs(step))
    last = level
    put(size, 4)
    put(step < 0 ? step + (1 << size) - 1 : step, size)
    for (let coefficient = 0; coefficient < 22; coefficient++) {
      grain = (Math.imul(grain, 1103515245) + 12345) | 0
      put(0b10 | (grain >>> 31), 5)
    }
    // The end of this block, and two blocks of no colour.
    put(0, 20)
  }
  put(0x7f, 7)
  const head = [
    ...[0xff, 0xd8, ...exif(orientation, taken)],
    ...segment(0xdb, [0, ...Array(64).fill(8)]),
    ...segment(0xc0, [8, ...be16(claims[1] ?? height, claims[0] ?? width), 3, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0]),
    ...segment(0xc4, [...huffman(0x00, 12), ...huffman(0x10, 2)]),
    ...segment(0xda, [3, 1, 0, 2, 0, 3, 0, 0, 63, 0]),
  ]
  return Buffer.concat([Buffer.from(head), scan.subarray(0, length), Buffer.from([0xff, 0xd9])])
}

/** For where the size does not matter. */
export const smallPhoto = (seed, more = {}) => photo(seed, { width: 640, height: 480, ...more })

let made = 0

/** Writes files, given by name, into a new folder of the home. Gives its path. */
export function folderOf({ home }, files) {
  const folder = join(home.folder, `photos-${++made}`)
  mkdirSync(folder)
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes as Buffer)
  return folder
}

/** Gives Feishu the bytes, and resolves to the message that carries them: an image, or with a name a file. */
export async function photoMessage(world, bytes, name = '') {
  const path = join(folderOf(world, { photo: bytes }), 'photo')
  const key = `${name ? 'file' : 'img'}_${made}`
  await world.feishu.resource({ key, path })
  return name
    ? { message_type: 'file', content: { file_key: key, file_name: name } }
    : { message_type: 'image', content: { image_key: key } }
}

/** On a server without dsh, hands in photos and plays the worker, with the fields of `note_submit`. Gives the note's id. */
export async function transcribed(server, photos, submission) {
  const folder = folderOf(server, Object.fromEntries(photos.map((bytes, index) => [`${index + 1}.jpg`, bytes])))
  const { id } = await server.pa24.call('pa24_notes', { action: 'finish', paths: [folder] })
  await server.settle()
  await server.pa24.call('pa24_work', { action: 'note_submit', ...submission }, 'handwriting')
  await server.settle()
  return id
}

/** For `workerModels.handwriting`. */
export const VISION = { provider: 'deepseek-official', model: 'vision' }

/** Gives a dsh that has not started that model, beside its default, which takes only text. */
export function withVisionModel({ home }) {
  const models = 'llm-deepseek:\n  models: [{id: deepseek-v4-flash}, {id: vision, inputModalities: [text, image]}]\n'
  writeFileSync(join(home.dsh, 'settings.yaml'), models)
}
