// Each file is pinned to a commit of a repository on GitHub, and to its SHA-256.

export interface Origin {
  repository: string;
  commit: string;
  files: { name: string; path: string; bytes: number; sha256: string }[];
}

export interface DataSet {
  title: string;
  /** Who made and labelled it. */
  credit: string;
  licence: string;
  /** What to know before using it. */
  note: string;
  origins: Origin[];
}

export const DATA_SETS = {
  smm4h: {
    title: "SMM4H 2022 task 2: stance and premise on three health mandates, and a test set on vaccine mandates",
    credit: "Davydova and Tutubalina, and their annotators",
    licence: "AFL-3.0, on the authors' dataset card",
    note: "507 posts of test_smm4h.tsv have a blank stance, so a score on it is not on the shared task's whole test set.",
    origins: [
      {
        repository: "Veranchos/ArgMining_tweets",
        commit: "c78d6f6732552a8ef8be2b668bbcc79ce30bb5a5",
        files: [
          {
            name: "test_smm4h.tsv",
            path: "data/test/smm4h/test_smm4h.tsv",
            bytes: 448411,
            sha256: "197796ef77ef4d407693af246960bf4146e5a079df58201ae5100afa7ac4fa9a",
          },
          {
            name: "train.tsv",
            path: "data/train/train.tsv",
            bytes: 749898,
            sha256: "d7c500fa9c4e4ae5e95a8b2015d68731114471a8cf460b280d53ccbf4c2f7bf7",
          },
          {
            name: "vaccine_tweets_test.tsv",
            path: "data/test/vaccine_tweets/vaccine_tweets_test.tsv",
            bytes: 555031,
            sha256: "9220ced4a3471d946f215d83ba4f7b059b2854d3c1fd25ab18443dda070d66b7",
          },
        ],
      },
      {
        repository: "architmang/enolp_musk-SMM4H_COLING2022",
        commit: "cbc7bdb0088740ca54df396504c31bb39d49ee21",
        files: [
          {
            name: "validation.tsv",
            path: "train_dev_test dataset/validation.tsv",
            bytes: 126193,
            sha256: "4bca6cc3972d035694be03fbcb759da0d83910d78889004cbc58c1e305a41865",
          },
        ],
      },
    ],
  },
  semeval2016: {
    title: "SemEval-2016 task 6: stance on five targets, and a test set on a sixth",
    credit: "Mohammad et al., and their annotators",
    licence: "none stated",
    note: "Train on train.txt. The target of trump.txt is not in it.",
    origins: [
      {
        repository: "emsrc/SemEval2016_T6_Stance_Detection",
        commit: "38d177f3c2c49c369f6e84b2a50f694aeb464c46",
        files: [
          {
            name: "semeval2016-task6-trainingdata.txt",
            path: "semeval2016-task6-trainingdata.txt",
            bytes: 397092,
            sha256: "882660f548ca54874a59fa633065535f9a0f6ae2a00fb767bf2d9e2b0c2e617f",
          },
        ],
      },
      {
        repository: "parushgera/linguistic-cues-stance-detection",
        commit: "d1d569653780b6b969c0636f14fe601921e01c24",
        files: [
          {
            name: "test.txt",
            path: "dataset/semeval2016/test.txt",
            bytes: 198984,
            sha256: "4c3dd19b0a4916afabd74061f96eacc6e4da9735e42ee6511959b10d82179121",
          },
          {
            name: "train.txt",
            path: "dataset/semeval2016/train.txt",
            bytes: 456432,
            sha256: "c48a8a3240c06f140df3ca979a25d02722017fc81a642d9e15d7278892dfa088",
          },
          {
            name: "trump.txt",
            path: "dataset/semeval2016/trump.txt",
            bytes: 94944,
            sha256: "905213dea5bed0acd75659bbebdee940722a4857dec2e33a563a287505f232f5",
          },
        ],
      },
    ],
  },
  rumoureval: {
    title: "RumourEval 2019: the stance of replies to rumours",
    credit: "Gorrell et al., and their annotators",
    licence: "CC-BY-4.0, on its dataset card",
    note: "One record of the training file is broken in two: give --skip-broken.",
    origins: [
      {
        repository: "dano1999/Tratamiento-de-datos-2025-2026-Final",
        commit: "ed63ffe526158e158e7db07fe821c5843c0c6592",
        files: [
          {
            name: "rumoureval2019_test.csv",
            path: "data/datasets/rumoureval2019_test.csv",
            bytes: 479250,
            sha256: "7d103bfb55cdef3b0d26c481ceb772159ae824aa15bf26e8b26dc87a58c55508",
          },
          {
            name: "rumoureval2019_train.csv",
            path: "data/datasets/rumoureval2019_train.csv",
            bytes: 1203917,
            sha256: "134c036e34da708f0edb22b3cc688054d6395d1669eef78e4afa0fd9a4ed4c43",
          },
          {
            name: "rumoureval2019_val.csv",
            path: "data/datasets/rumoureval2019_val.csv",
            bytes: 402303,
            sha256: "6cc859c2eff320ba002866e0b78f7e956b78d58e9e3a7843798b2dd9c23de201",
          },
        ],
      },
    ],
  },
  covaxlies: {
    title: "CoVaxLies: stance on false claims about COVID-19 vaccines, by tweet id, and the claims' taxonomy",
    credit: "Weinzierl and Harabagiu, and their annotators",
    licence: "Apache-2.0",
    note: "The posts' text is not public. Join your own copy with --texts, and give --claims taxonomy/misinfo.json.",
    origins: [
      {
        repository: "Supermaxman/vaccine-lies",
        commit: "7e8fff1a618c4893776fff026b0a47b8e2b073a1",
        files: [
          {
            name: "LICENSE",
            path: "covid19/LICENSE",
            bytes: 11346,
            sha256: "3b4b1b5276db897721065ee27f6ee0542fd5e469fe81760feae91cb16ce9d97a",
          },
          {
            name: "annotations/dev.jsonl",
            path: "covid19/annotations/dev.jsonl",
            bytes: 53396,
            sha256: "9d9e2a1a4f41ad520cd3989e53d9350263d230f765df7f8b553040606bf7044a",
          },
          {
            name: "annotations/test.jsonl",
            path: "covid19/annotations/test.jsonl",
            bytes: 136323,
            sha256: "c673636ff3a09323c0af0ea6ca284b33a0a4aabc3ec7d9dff0a3c33e85d74e6b",
          },
          {
            name: "annotations/train.jsonl",
            path: "covid19/annotations/train.jsonl",
            bytes: 491214,
            sha256: "dd30ca02a53b5593cb631f632df1b7035510ff34a9bad20bb5590cbb36db10e3",
          },
          {
            name: "taxonomy/misinfo.json",
            path: "covid19/taxonomy/misinfo.json",
            bytes: 6225,
            sha256: "619fa5f645dfc90ce2cbf64f7ad4c57d476da932b92937bac3bd2e3068763085",
          },
          {
            name: "taxonomy/mist-concerns.csv",
            path: "covid19/taxonomy/mist-concerns.csv",
            bytes: 3037,
            sha256: "a4ab2b2c5ff1c072287deb898b3e2d3d6615156091446deca791d49f478f0192",
          },
          {
            name: "taxonomy/mist-themes.csv",
            path: "covid19/taxonomy/mist-themes.csv",
            bytes: 317,
            sha256: "586a9c1739a10a5e4eb9df0b0b0021d0c3fcee27489d06c332e7393ee21913ca",
          },
          {
            name: "taxonomy/mists.csv",
            path: "covid19/taxonomy/mists.csv",
            bytes: 9536,
            sha256: "76ecfe772c2ec1cac7270021d342505993208179d1eec6beb2fbc43536c29deb",
          },
          {
            name: "taxonomy/questions.csv",
            path: "covid19/taxonomy/questions.csv",
            bytes: 1466,
            sha256: "c71f1f290d6586a56895f29800a67362288470b51d59b052b5136f9ba6b4b34e",
          },
        ],
      },
    ],
  },
} satisfies Record<string, DataSet>;

export type DataSetName = keyof typeof DATA_SETS;
export const DATA_SET_NAMES = Object.keys(DATA_SETS) as DataSetName[];
