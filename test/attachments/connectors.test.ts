/** Files that people send on a chat platform. */

import { expect, test } from 'vitest';
import { slack, telegram } from '../../src/connectors/index.ts';
import { callback, fakeSlack, SECRETS } from '../connectors/platforms/slack.ts';
import { fakeTelegram, GROUP, message, TOKEN } from '../connectors/platforms/telegram.ts';
import { closing, hosting } from '../connectors/support.ts';
import { textOf } from '../support/script.ts';
import { base64, filesIn, MB, pdf, png, seeing } from './files.ts';

const seen = (request) => filesIn(request).map(({ name, data }) => [name, data]);

test("Slack's files are fetched once, with the token, for those who may write to the agent", async () => {
  const stage = await closing(fakeSlack());
  const connector = slack({ ...SECRETS, apiUrl: stage.apiUrl, allow: [stage.ids.ann] });
  const { model, settled } = await hosting(connector, {}, seeing());
  const share = async (name, channel, files) =>
    callback({ ...(await stage.write(name, channel, 'Look')), subtype: 'file_share', files });

  await stage.push(await share('eve', await stage.direct('eve'), [stage.file(png())]));
  await stage.push(await share('ann', await stage.channel('aside'), [stage.file(png())]));
  expect(stage.downloads).toEqual([]);

  const elsewhere = await closing(fakeSlack());
  const event = await share('ann', await stage.direct('ann'), [
    stage.file(png()),
    stage.file(pdf()),
    { ...stage.file(png('huge.png')), size: 11 * MB },
    { ...stage.file(png('gone.png')), url_private: `${stage.url}/files-pri/none` },
    elsewhere.file(png('outside.png')),
    stage.file({ name: 'a.zip', mediaType: 'application/zip', data: Buffer.from('PK') }),
  ]);
  await stage.push(event);
  await stage.push(event);
  await settled(1);

  const [request] = model.requests.agent;
  expect(seen(request)).toEqual([png(), pdf()].map((file) => [file.name, base64(file)]));
  expect(textOf(request)).toContain(
    JSON.stringify([
      'huge.png (image/png, over 10 MB)',
      'gone.png (image/png, could not be fetched)',
      'outside.png (image/png, could not be fetched)',
      'a.zip (application/zip)',
    ]),
  );
  expect([stage.downloads.length, elsewhere.downloads.length]).toEqual([3, 0]);
});

test("Telegram's largest photo and its documents are fetched, also from a message that is replied to", async () => {
  const stage = await closing(fakeTelegram());
  const connector = telegram({ botToken: TOKEN, apiUrl: stage.url, allow: [42] });
  const { model, settled } = await hosting(connector, {}, seeing());
  const [small, large] = [png('small'), png('the large one')];
  const photo = [
    { ...stage.file(small), width: 90 },
    { ...stage.file(large), width: 1280 },
  ];
  const document = { ...stage.file(pdf()), file_name: 'bill.pdf', mime_type: 'application/pdf' };
  const posted = message(3, undefined, { chat: GROUP, user: 43, document });

  await stage.push(message(1, undefined, { photo }));
  await settled(1);
  await stage.push(message(2, undefined, { document: { ...document, file_id: 'expired' } }));
  await settled(2);
  const asking = { chat: GROUP, reply_to_message: posted.message };
  await stage.push(posted, message(4, '@ScoutTestBot what is due?', asking));
  await settled(3);

  const [first, second, third] = model.requests.agent;
  expect(seen(first)).toEqual([['photo', base64(large)]]);
  expect(textOf(second)).toContain('bill.pdf (application/pdf, could not be fetched)');
  expect(seen(third)).toEqual([['bill.pdf', base64(pdf())]]);
});
