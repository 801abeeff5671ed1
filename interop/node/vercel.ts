// Runs a tool loop and a second question with the Vercel AI SDK: vercel.ts URL MODEL
import process from "node:process";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, type LanguageModel, type ModelMessage, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [url, name] = process.argv.slice(2);
const server = { baseURL: url + "/v1", apiKey: "none" };
const models: Record<string, LanguageModel> = {
  responses: createOpenAI(server)(name),
  chat: createOpenAI(server).chat(name),
  messages: createAnthropic(server)(name),
};
const stock = tool({
  description: "Counts the eggs in a box.",
  inputSchema: z.object({}),
  execute: (): Promise<string> => Promise.resolve("eggs-12"),
});

for (const [api, model] of Object.entries(models)) {
  for (const ask of [generateText, streamText]) {
    const messages: ModelMessage[] = [];
    for (const content of ["How many eggs are in 5 boxes?", "Are you sure?"]) {
      messages.push({ role: "user", content });
      const result = await ask({ model, messages, tools: { stock }, stopWhen: stepCountIs(4), maxRetries: 0 });
      console.log(api, await result.text);
      messages.push(...await result.responseMessages);
    }
  }
}
