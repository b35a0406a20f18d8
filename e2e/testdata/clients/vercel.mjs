// The Vercel AI SDK. Variants: default, store-false, and local (the defaults, with a model of that name).
// It names a reasoning model's text by reference only after reasoning, and any other model's always.
import { createOpenAI } from '@ai-sdk/openai';
import { stepCountIs, streamText, tool } from 'ai';

export function start({ variant, origin, readFile, model, instructions, maxSteps }) {
  const openai = createOpenAI({ baseURL: `${origin}/v1` });
  const tools = {
    [readFile.name]: tool({ description: readFile.description, inputSchema: readFile.parameters, execute: readFile.execute }),
  };
  const messages = [];
  return async (prompt) => {
    messages.push({ role: 'user', content: prompt });
    const result = streamText({
      model: openai.responses(variant === 'local' ? 'local' : model),
      providerOptions: { openai: { promptCacheKey: 'e2e', ...(variant === 'store-false' && { store: false }) } },
      stopWhen: stepCountIs(maxSteps),
      instructions,
      messages,
      tools,
    });
    let failure; // the stream is read to its end, so that the SDK runs all that it would
    for await (const part of result.stream) {
      if (part.type === 'error') failure ??= part.error;
    }
    if (failure) throw failure;
    messages.push(...(await result.responseMessages));
    return result.text;
  };
}
