// Holds one conversation through an SDK: node conversation.mjs SDK.mjs VARIANT ORIGIN PROMPT...
// It prints {answers, error} as JSON. Each SDK's module exports start(options),
// which returns a function from a prompt to the model's answer.
import { inspect } from 'node:util';
import { readFile } from './readfile.mjs';

const [sdk, variant, origin, ...prompts] = process.argv.slice(2);

const { start } = await import(`./${sdk}`);
const ask = start({ variant, origin, readFile, model: 'gpt-5', instructions: 'Do each task.', maxSteps: 50 });
// The error stands if the SDK leaves a promise unsettled, as on a refused WebSocket under Node 22.
const outcome = { answers: [], error: 'the SDK never answered' };
process.once('beforeExit', () => console.log(JSON.stringify(outcome)));

async function converse() {
  for (const prompt of prompts) outcome.answers.push(await ask(prompt));
}
converse().then(
  () => delete outcome.error,
  (error) => (outcome.error = error?.message || inspect(error)),
);
