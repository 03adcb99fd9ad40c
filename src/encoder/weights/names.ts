// Between the names that Hugging Face's transformers gives weights in a file, and those that the architectures use.
import { CLASSIFIER, type Config, type Naming } from "../architectures/architecture.js";
import { architectureOf } from "../architectures/index.js";

/** Heads for tasks other than classifying a sequence. They are never used. */
const OTHER_HEADS = /^(classifier|qa_outputs|pooler)\./;

export function namingOf(config: Config): Naming {
  return architectureOf(config).namings[config.model_type];
}

function classifierLayers(naming: Naming): [ours: string, theirs: string][] {
  return Object.entries(naming.classifier).map(([part, theirs]) => [
    CLASSIFIER[part as keyof typeof CLASSIFIER],
    theirs,
  ]);
}

/** A classifier of tokens has the same names as one of sequences, so the class decides where the config gives one. */
function mayClassify({ architectures }: Config): boolean {
  return !/For(TokenClassification|MultipleChoice|QuestionAnswering)$/.test(String(architectures));
}

/** Nothing for a weight that is known to serve no purpose here. */
export function standardName(config: Config, published: string): string | undefined {
  const naming = namingOf(config);
  const bare = (name: string): string => (name.startsWith(naming.prefix) ? name.slice(naming.prefix.length) : name);
  const name = bare(published)
    .replace(/\.gamma$/, ".weight")
    .replace(/\.beta$/, ".bias");
  const layer = name.replace(/\.(weight|bias)$/, "");
  const [ours] = classifierLayers(naming).find(([, theirs]) => bare(theirs) === layer) ?? [];
  if (ours) return mayClassify(config) ? ours + name.slice(layer.length) : undefined;
  if (naming.unused.test(name) || (!mayClassify(config) && OTHER_HEADS.test(name))) return undefined;
  return Object.entries(naming.tied ?? {}).find(([, others]) => others.includes(name))?.[0] ?? name;
}

/** In the file of a sequence classifier. */
export function publishedName(config: Config, name: string): string {
  const naming = namingOf(config);
  const found = classifierLayers(naming).find(([ours]) => name.startsWith(`${ours}.`));
  return found ? found[1] + name.slice(found[0].length) : naming.prefix + name;
}
