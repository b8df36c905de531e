// Photos become a note's pages, on a server without dsh.

import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { eventually } from '../support/eventually.ts'
import { folderOf, HEIC, photo, photoMessage, smallPhoto } from '../support/photos.ts'
import { local } from '../support/server.ts'
import { startConnected } from '../support/tenant.ts'

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')

test('gathering a note', async (t) => {
  const server = await startConnected(t)
  const { feishu, ledger, pa24, goTo, settle } = server
  const say = async (message) => (await server.write(message)).join('\n')
  const send = async (bytes, name = '', more = {}) => say({ ...(await photoMessage(server, bytes, name)), ...more })
  const newest = async () => (await ledger("SELECT *, 'N-' || id AS name FROM pa24.note ORDER BY id DESC"))[0]
  const pages = async () =>
    ledger("SELECT * FROM pa24.note_photo WHERE note = $1 AND state = 'kept' ORDER BY sent_at, id", [
      (await newest()).id,
    ])
  const assertPages = async (photos) =>
    assert.deepEqual(
      (await pages()).map(({ original }) => original.sha256),
      photos.map(sha256),
    )
  const forCoordinator = () =>
    ledger('SELECT text, cardinality(images) AS images FROM pa24.turn WHERE job IS NULL ORDER BY id')
  const press = async (place, sender?) => {
    const card = (await feishu.sent('还是要我处理的截图')).at(-1)
    const { value } = card.content.body.elements[1].columns[place].elements[0].behaviors[0]
    const answer = await feishu.press({ message_id: card.message_id, value, sender })
    await settle()
    return answer.toast.content
  }
  const small = Array.from({ length: 52 }, (_, seed) => smallPhoto(seed))

  await t.test('pages go in the order sent, upright, unanswered, and bad files are refused by name', async () => {
    const [first, second, third] = [photo(1), photo(2, { orientation: 1 }), small[3]]
    const sentAt = (second) => ({ create_time: Date.parse(local(`2027-03-01T08:00:${second}`)) })
    assert.match(await say('开始记笔记'), /正在记笔记 N-1/)
    await goTo('2027-03-01T08:01')
    assert.equal(await send(second, '', sentAt(20)), '')
    assert.equal(await send(first, '', sentAt(10)), '')
    assert.match(await send(first), /第 3 张照片没有收进 N-1.*和第 1 页是同一个文件/)
    for (const [bytes, name, cause] of [
      [first.subarray(0, 1_000_000), '一半.jpg', 'damaged'],
      [Buffer.from('not a photo'), '文字.png', 'not an image'],
      [HEIC, 'IMG_7.HEIC', 'HEIC format'],
      [smallPhoto(4, { claims: [65_000, 65_000] }), '巨大.jpg', '65000×65000'],
      [smallPhoto(4, { width: 8, height: 4000 }), '细条.jpg', 'too narrow'],
      [Buffer.concat([small[4], Buffer.alloc(10 << 20)]), '太重.jpg', '10'],
    ])
      assert.match(await send(bytes, name), new RegExp(`^「${name}」没有收进 N-1：.*${cause}`))
    assert.match(await say('拍完了'), /N-1 的 2 页都已保存.*dsh 没有在运行/)
    // It was sent before those words, and Feishu delivers it after them.
    await send(third, '', sentAt(30))
    await assertPages([first, second, third])

    const kept = await pages()
    assert.deepEqual(
      kept.map(({ copy }) => `${copy.width}×${copy.height}`),
      ['1500×2000', '2000×1500', '480×640'],
    )
    assert.deepEqual(readFileSync(join(server.home.workspace, kept[0].original.path)), first)
    assert.equal(readdirSync(join(server.home.workspace, 'notes/N-1')).length, 6)
    assert.match(await say('完成笔记 N-1'), /N-1 的 3 页都已保存/)
    assert.deepEqual(await ledger("SELECT cardinality(images) FROM pa24.turn WHERE state <> 'ended'"), [
      { cardinality: 3 },
    ])
    assert.equal((await ledger('SELECT FROM pa24.job')).length, 1)
    assert.match(await say('取消笔记'), /已取消笔记 N-1/)
    assert.deepEqual(await ledger('SELECT state FROM pa24.job'), [{ state: 'stopped' }])
  })

  await t.test('a second shot gets a word and stays, until the owner drops it', async () => {
    await goTo('2027-03-01T09:00')
    const { content } = await photoMessage(server, small[1])
    const captioned = [[{ tag: 'text', text: '手写笔记：周会' }], [{ tag: 'img', ...content }]]
    assert.match(await say({ message_type: 'post', content: { content: captioned } }), /N-2。已收 1 张/)
    assert.equal(await send(small[2]), '')
    const again = smallPhoto(2, { shot: 1 })
    assert.match(await send(again), /第 3 张照片看起来和 N-2 的第 2 页一样，两张都留着/)
    await assertPages([small[1], small[2], again])
    assert.match(await say('删除上一页'), /删除第 3 页，还有 2 页/)
    assert.match(await say('删除第9页'), /没有这一页/)
    assert.match(await say('drop page 1'), /Dropped page 1 of N-2/)
    await assertPages([small[2]])
  })

  await t.test('“done” answers a reminder that has rung since, and a forgotten note speaks once', async () => {
    await server.remind('喝水', '2027-03-01T09:10:00+08:00')
    await goTo('2027-03-01T09:11')
    assert.match(await say('done'), /喝水/)
    await goTo('2027-03-02T09:00')
    assert.equal((await feishu.sent('笔记 N-2 已有 1 页，还没有识别')).length, 1)
    assert.match(await send(small[5]), /手写笔记，还是要我处理的截图.*N-2/)
    await assertPages([small[2]])
    assert.match(await press(2), /N-2。已收 2 张/)
    assert.match(await say('done'), /N-2 的 2 页都已保存/)
    await say('discard note N-2')
  })

  await t.test('bare photos get one question, and a screenshot goes to the coordinator', async () => {
    await goTo('2027-03-02T11:00')
    const downloads = async () =>
      Object.entries(await feishu.metered()).find(([route]) => route.includes('resources'))[1]
    const before = await downloads()
    assert.match(await send(small[6]), /还是要我处理的截图/)
    assert.equal(await send(small[7]), '')
    assert.match(await press(1, 'ou_stranger'), /只有主人/)
    assert.deepEqual([await downloads(), await forCoordinator()], [before, []])
    assert.match(await press(1), /按截图处理/)
    assert.match(await press(0), /已经处理过/)
    assert.deepEqual(await forCoordinator(), Array(2).fill({ text: '[图片]', images: 1 }))

    await send(small[8])
    await say('把这张图里的会加到日历')
    assert.deepEqual((await forCoordinator()).slice(2), [
      { text: '[图片]', images: 1 },
      { text: '把这张图里的会加到日历', images: 0 },
    ])
    assert.equal((await newest()).name, 'N-2')
    const job = { worker: 'handwriting', title: '笔记', instruction: '整理' }
    assert.match(await server.refusal('pa24_delegate', { ...job, noteId: 'N-2' }), /N-2 was discarded/)
  })

  await t.test('a typed answer makes them pages, and neither an outage nor a kill loses one', async () => {
    await goTo('2027-03-02T13:00')
    await send(small[9])
    await send(small[10])
    await feishu.fail('GET', /resources/, 'http_500')
    assert.match(await say('是笔记'), /N-3。已收 2 张/)
    assert.equal(await say('拍完了'), '')
    await server.kill()
    await feishu.heal()
    await server.start('2027-03-02T13:05')
    await assertPages([small[9], small[10]])
    assert.equal((await feishu.sent('N-3 的 2 页都已保存')).length, 1)
    await say('取消笔记')
  })

  await t.test('a folder gives its photos by name, through a kill, and 50 is the limit', async () => {
    const named = (photos) => Object.fromEntries(photos.map((bytes, index) => [`页 ${index + 1}.JPG`, bytes]))
    const finish = (paths, role = 'local') => server.refusal('pa24_notes', { action: 'finish', paths }, role)
    const folder = folderOf(server, { ...named(small.slice(0, 50)), '说明.txt': 'x', '._页 1.JPG': 'x' })
    assert.match(await finish([folderOf(server, named(small))]), /52 photos.*50 pages at most/)
    assert.match(await finish([join(folder, 'gone')]), /gone cannot be read/)
    assert.match(await finish([folderOf(server, {})]), /holds no photos/)
    assert.match(await finish([folder], 'feishu'), /cannot be read from chat/)
    const { id, job } = await pa24.call('pa24_notes', { action: 'finish', paths: [folder] })
    await eventually('a first page', async () => (await pages()).length > 0)
    await server.kill()
    await server.start('2027-03-02T13:10')
    await assertPages(small.slice(0, 50))
    assert.equal((await ledger("SELECT FROM pa24.note_photo WHERE state <> 'kept' AND name LIKE '页%'")).length, 0)
    assert.equal((await server.webhook.received(`${id} 的 50 页都已保存`)).length, 1)
    assert.deepEqual(await server.webhook.received('看起来和'), [])

    await pa24.call('pa24_jobs', { action: 'stop', id: job })
    assert.match(await say(`继续笔记 ${id}`), /已收 50 张/)
    assert.match(await send(small[50]), /第 51 张照片没有收进.*最多 50 页/)
    const typed = async (line) => (await pa24.json('say', line, '--json')).reply
    assert.match(await typed('删除第2页'), /还有 49 页/)
    assert.match(await typed(`完成笔记 ${id}`), new RegExp(`${id} 已交给`))
    assert.match(await typed('取消笔记'), /已取消笔记/)
  })

  await t.test('a submission is checked, and relative dates count from the day that the note gives', async () => {
    const start = async (options) => {
      const folder = folderOf(server, { 'a.jpg': smallPhoto(1, options) })
      const { id } = await pa24.call('pa24_notes', { action: 'finish', paths: join(folder, 'a.jpg') })
      await settle()
      return id
    }
    const page = { page: 1, transcript: '预算 35 万' }
    const good = { action: 'note_submit', summary: '预算', pages: [page], actions: [{ title: '交预算', due: '明天' }] }
    const doubting = (more) => ({
      pages: [{ ...page, doubts: [{ kind: 'number', text: '35', region: [1, 1, 9, 9], ...more }] }],
    })
    const dueOf = async (id, more = {}) => {
      await pa24.call('pa24_work', { ...good, ...more }, 'handwriting')
      await settle()
      return (await pa24.call('pa24_notes', { action: 'inspect', id })).text.match(/交预算；截止：([\d-]+)/)[1]
    }
    const id = await start({})
    for (const [fields, error] of [
      [{ pages: [{ ...page, page: 2 }] }, /not shown page 2.*page 1/],
      [{ pages: [page, page] }, /given twice/],
      [{ pages: [{ ...page, transcript: ' ' }] }, /"blank": true/],
      [doubting({ text: '36' }), /“36” is not in the transcript of page 1/],
      [doubting({ region: [100, 100, 1400, 1900] }), /0 to 1000.*not in pixels/],
      [doubting({ kind: 'numbr' }), /Did you mean `number`/],
      [{ date: '春天' }, /not one day/],
      [{ actions: [{ title: '' }] }, /no `title`/],
    ])
      assert.match(await server.refusal('pa24_work', { ...good, ...fields }, 'handwriting'), error)
    assert.equal(await dueOf(id, doubting({ region: [0.1, 0.1, 0.3, 0.2] })), '2027-03-03')
    assert.deepEqual((await pages())[0].reading.doubts[0].region, [100, 100, 300, 200])
    assert.equal(await dueOf(await start({ taken: '2027-02-10' })), '2027-02-11')
    assert.equal(await dueOf(await start({ taken: '2027-02-10' }), { date: '12月30日' }), '2026-12-31')
    assert.equal(await dueOf(await start({}), { date: '3月4日' }), '2027-03-05')
  })

  await t.test('a short answer to the model does not finish an open note', async () => {
    await goTo('2027-03-02T15:00')
    await say('开始记笔记')
    await send(small[1])
    await goTo('2027-03-02T15:01')
    await say('帮我想想周五聚餐去哪')
    await say('没有了')
    assert.deepEqual([(await newest()).state, (await forCoordinator()).at(-1).text], ['open', '没有了'])
    await send(small[2])
    assert.match(await say('没有了'), /2 页都已保存/)
    await say('取消笔记')
  })

  await t.test('“continue note” takes the photos that it was offered for, even an hour later', async () => {
    await goTo('2027-03-02T16:00')
    await say('start a note')
    await send(small[1])
    await goTo('2027-03-02T17:00')
    assert.match(await send(small[2]), /继续笔记/)
    await goTo('2027-03-02T18:00')
    await say('continue note')
    await assertPages([small[1], small[2]])
    await say('discard note')
  })

  await t.test('a caption may number its page, and a page number may be a Chinese numeral', async () => {
    await goTo('2027-03-02T19:00')
    await say('开始记笔记')
    for (const [place, text] of ['第1页', '这是第二页', 'Page 3', '第二页的会加到日历'].entries()) {
      const { content } = await photoMessage(server, small[place])
      await say({ message_type: 'post', content: { content: [[{ tag: 'text', text }], [{ tag: 'img', ...content }]] } })
    }
    await assertPages(small.slice(0, 3))
    assert.match(await say('删除第二页'), /删除第 2 页，还有 2 页/)
    await say('取消笔记')
  })
})
