// The encoders that the presets name, each at one commit. The digests hold the pin, whichever server sends the files.
import type { Content } from "../../base/hash.js";

export interface Pin {
  commit: string;
  files: Record<string, Content>;
}

export const PINS: ReadonlyMap<string, Pin> = new Map(
  Object.entries<Pin>({
    "sentence-transformers/all-MiniLM-L6-v2": {
      commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
      files: {
        "config.json": { bytes: 612, sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41" },
        "tokenizer.json": {
          bytes: 466_247,
          sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        },
        "tokenizer_config.json": {
          bytes: 350,
          sha256: "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b",
        },
        "model.safetensors": {
          bytes: 90_868_376,
          sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
      },
    },
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": {
      commit: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
      files: {
        "config.json": { bytes: 1_090, sha256: "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57" },
        "tokenizer.json": {
          bytes: 8_656_646,
          sha256: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
        },
        "tokenizer_config.json": {
          bytes: 1_284,
          sha256: "557b3d33d3f41b81ad769244e506549e98a1857d41dd58160aacd4d98d710b5a",
        },
        "model.safetensors": {
          bytes: 368_877_646,
          sha256: "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        },
      },
    },
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": {
      commit: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
      files: {
        "config.json": { bytes: 1_056, sha256: "7f9d420b616691c5b575bab8839719aefbddc656d8e1316519414b097ce43e3d" },
        "tokenizer.json": {
          bytes: 8_648_889,
          sha256: "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        },
        "tokenizer_config.json": {
          bytes: 395,
          sha256: "556a192d83e3edb45a09a6207095dd9295c3b2279062e5cc430feac4cb7a0817",
        },
        "model.safetensors": {
          bytes: 870_182_606,
          sha256: "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
        },
      },
    },
    "cross-encoder/nli-MiniLM2-L6-H768": {
      commit: "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
      files: {
        "config.json": { bytes: 875, sha256: "8b0e41caff7567c0f53e6983f35591c3dec59507c9173ab125c5823394fb57f3" },
        "tokenizer.json": {
          bytes: 1_356_048,
          sha256: "82139106e603ee4e1d5bc99d056ccbed5a92bc24848b1b5a7137c26e00d0dbf6",
        },
        "tokenizer_config.json": {
          bytes: 330,
          sha256: "e06f5c3c435fc0255b08b5574cd574eec685390f60c85b27f83d785eb8ecaaa1",
        },
        "model.safetensors": {
          bytes: 328_499_560,
          sha256: "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
        },
      },
    },
    "FacebookAI/roberta-base": {
      commit: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
      files: {
        "config.json": { bytes: 481, sha256: "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9" },
        "tokenizer.json": {
          bytes: 1_355_863,
          sha256: "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
        },
        "tokenizer_config.json": {
          bytes: 25,
          sha256: "994f46754c5bf4014f1aa92d34b1374319c3a6b3f702105cd5b742beaecd18ce",
        },
        "model.safetensors": {
          bytes: 498_818_054,
          sha256: "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81",
        },
      },
    },
    "facebook/bart-base": {
      commit: "aadd2ab0ae0c8268c7c9693540e9904811f36177",
      files: {
        "config.json": { bytes: 1_716, sha256: "c4022c931216afcb778991477332e5312aca8be478027ee3a8bf34b7004c44e2" },
        "tokenizer.json": {
          bytes: 1_355_863,
          sha256: "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
        },
        "model.safetensors": {
          bytes: 557_709_915,
          sha256: "1bd3ac8e5b3ac71c77cf18fbcd8b113e0bfceced94c5cfbbb9a2b4bb4781190b",
        },
      },
    },
  }),
);
