import { countLines, ExportError } from './export-error.js';
import { JsonStream } from './json-stream.js';
import { LOG_END, LOG_START, WARNING_LINE } from './kubectl-noise.js';
import { inMib, LIMITS } from './limits.js';
import { type Document, yamlDocuments } from './yaml-documents.js';

const JSON_START = /^(\{\s*["}]|\[\s*[{\]])/;
const FILLER = new RegExp(`^(?:[\\s\\ufeff]+|${WARNING_LINE.source.slice(1)}\\n)`, 'u');
/** Enough to tell JSON from YAML, and to hold a warning line. */
const LOOKAHEAD = 4096;

/** The documents in a text: any number of JSON values, and then YAML, if there is more. */
export async function* documentsIn(
  chunks: AsyncIterable<string>,
  shrink: (entry: unknown) => unknown,
): AsyncGenerator<Document> {
  const source = chunks[Symbol.asyncIterator]();
  let [text, line, isExhausted] = ['', 1, false];
  const more = async () => {
    const { done, value } = await source.next();
    isExhausted = Boolean(done);
    return done ? '' : value;
  };
  const skip = (length: number) => {
    line += countLines(text, length);
    text = text.slice(length);
  };

  for (;;) {
    while (text.length < LOOKAHEAD && !isExhausted) text += await more();
    const [filler] = FILLER.exec(text) ?? [];
    const isIndentedYaml =
      filler?.trim() === '' && !filler.includes('\n') && !JSON_START.test(text.slice(filler.length));
    if (filler && !(isIndentedYaml && filler.length < text.length)) {
      skip(filler.includes('\n') ? filler.lastIndexOf('\n') + 1 : filler.length);
      continue;
    }
    if (text.startsWith(LOG_START)) {
      // Skip a container's log from `kubectl cluster-info dump`. It may be huge, so keep only enough to find its end.
      while (!LOG_END.test(text) && !isExhausted) {
        skip(Math.max(0, text.length - LOOKAHEAD));
        text += await more();
      }
      const end = LOG_END.exec(text);
      if (!end) throw new ExportError('ends in the middle of a log, so it was cut short; export it again', line);
      skip(end.index + end[0].length);
      continue;
    }
    if (!JSON_START.test(text)) break;

    const stream = new JsonStream(line, shrink);
    let result = stream.push(text);
    while (!result && !isExhausted) result = stream.push(await more());
    if (!result)
      throw new ExportError('ends in the middle of its JSON, so it was cut short; export it again', stream.line);
    yield { value: result.value, line };
    [text, line] = [result.rest, stream.line];
  }

  while (!isExhausted) {
    text += await more();
    if (text.length > LIMITS.yamlBytes)
      throw new ExportError(`is over ${inMib(LIMITS.yamlBytes)} of YAML; export it as JSON`);
  }
  if (text !== '') yield* yamlDocuments(text, line, shrink);
}
