"""The public corpora: their files, credits and checksums."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Dataset:
    folder: str
    about: str
    credit: str
    licence: str
    parts: dict[str, str]
    """Each part's path under `UPSTREAM`."""
    saved_as: dict[str, str] = field(default_factory=dict)
    """Each part's name in `folder`, where that is not the end of its path."""
    files: dict[str, list[str]] = field(default_factory=dict)
    """For a part that is a folder, its files' paths under the part's."""


_EWT = "UniversalDependencies/UD_English-EWT/r2.16/"
_UNER_EWT = "UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4/"
_UNER_PUD = "UniversalNER/UNER_English-PUD/07ea0553144e3fcf3d6633efe2a075b725a0d262/"
_WNUT = "leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603/"
_SNIPS = (
    "sonos/nlu-benchmark/b86ac7f1577868c42158d0dec77db50956046696/2017-06-custom-intent-engines/"
)
SNIPS_INTENTS = (
    *("AddToPlaylist", "BookRestaurant", "GetWeather", "PlayMusic", "RateBook"),
    *("SearchCreativeWork", "SearchScreeningEvent"),
)
_HWU = (
    "xliuhw/NLU-Evaluation-Data/f6071b496b17d71e6eb43f543af0707f4ff30557/CrossValidation/"
    "out4RasaReal/rasa_json_2018_03_22-13_01_25_169_80Train/CrossValidation/KFold_1/"
)
_CLINC = "clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json"
_HASS = "home-assistant/intents/aa550032a57b67c13995c032220bc4101521ead2/"
_HASS_INTENTS = {
    "assist_satellite": "Broadcast",
    "binary_sensor": "GetState",
    "climate": "ClimateGetTemperature ClimateSetTemperature",
    "cover": "GetState SetPosition TurnOff TurnOn",
    "fan": "TurnOff TurnOn",
    "light": "LightSet TurnOff TurnOn",
    "lock": "GetState TurnOff TurnOn",
    "media_player": "MediaNext MediaPause MediaPrevious MediaSearchAndPlay MediaUnpause SetVolume",
    "person": "GetState",
    "scene": "TurnOn",
    "script": "TurnOn",
    "sensor": "GetState",
    "shopping_list": "ShoppingListAddItem ShoppingListCompleteItem",
    "todo": "ListAddItem ListCompleteItem",
    "vacuum": "VacuumReturnToBase VacuumStart",
    "valve": "SetPosition TurnOff TurnOn",
    "weather": "GetWeather",
    "homeassistant": "CancelAllTimers CancelTimer DecreaseTimer GetCurrentDate GetCurrentTime "
    "GetState IncreaseTimer Nevermind PauseTimer Respond StartTimer TimerStatus "
    "TurnOff TurnOn UnpauseTimer",
}
_HASS_FILES = [
    f"{domain}_Hass{intent}.yaml"
    for domain, intents in _HASS_INTENTS.items()
    for intent in intents.split()
]

DATASETS = {
    "ewt": Dataset(
        "ud-english-ewt",
        "Parts of speech in English web text",
        "Universal Dependencies English Web Treebank 2.16, Silveira et al. 2014",
        "CC BY-SA 4.0",
        {part: f"{_EWT}en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test")},
    ),
    "uner": Dataset(
        "uner-english",
        "People, places and organisations",
        "Universal NER, Mayhew et al. 2024",
        "CC BY-SA 4.0 (pud: 3.0)",
        {
            "dev": f"{_UNER_EWT}en_ewt-ud-dev.iob2",
            "test": f"{_UNER_EWT}en_ewt-ud-test.iob2",
            "pud": f"{_UNER_PUD}en_pud-ud-test.iob2",
        },
    ),
    "wnut17": Dataset(
        "wnut17",
        "Names in noisy user text",
        "WNUT 2017, Derczynski et al. 2017",
        "CC BY 4.0",
        {
            "train": f"{_WNUT}wnut17train.conll",
            "dev": f"{_WNUT}emerging.dev.conll",
            "test": f"{_WNUT}emerging.test.annotated",
        },
    ),
    "snips": Dataset(
        "snips-slots",
        "Slots in voice commands",
        "Snips NLU benchmark, Coucke et al. 2018",
        "CC0",
        # Upstream has no such files: they are converted from the JSON in that folder.
        {part: f"{_SNIPS}snips-{part}.bio" for part in ("train", "test")},
    ),
    "snips-json": Dataset(
        "snips-json",
        "The same commands, with their 7 intents",
        "Snips NLU benchmark, Coucke et al. 2018",
        "CC0",
        {"train": _SNIPS, "test": _SNIPS},
        {"train": ".", "test": "."},
        {
            "train": [f"{intent}/train_{intent}_full.json" for intent in SNIPS_INTENTS],
            "test": [f"{intent}/validate_{intent}.json" for intent in SNIPS_INTENTS],
        },
    ),
    "hwu64": Dataset(
        "hwu64",
        "64 intents and their slots, for a home assistant",
        "HWU64, first fold, Liu et al. 2019",
        "CC BY 4.0",
        {
            "train": f"{_HWU}merged/RasaNlu_Merged_KFold_1_2018_03_22-13_01_25_169.json",
            "test": f"{_HWU}mergedTestset/RasaNluTestset_Merged_2018_03_22-13_01_25_169.json",
        },
        {"train": "hwu64-train.json", "test": "hwu64-test.json"},
    ),
    "clinc150": Dataset(
        "clinc150",
        "150 intents, and sentences out of scope",
        "CLINC150, Larson et al. 2019",
        "CC BY 3.0",
        dict.fromkeys(("train", "dev", "test"), _CLINC),
    ),
    "home-assistant": Dataset(
        "home-assistant-en",
        "Templates for a smart home, and test sentences",
        "Home Assistant's intents, English",
        "CC BY 4.0",
        {"train": f"{_HASS}sentences/en/", "test": f"{_HASS}tests/en/"},
        {"train": "sentences", "test": "tests"},
        {"train": ["_common.yaml", *_HASS_FILES], "test": ["_fixtures.yaml", *_HASS_FILES]},
    ),
}
# The SHA-256 of each file, unpacked. A folder's is that of what sha256sum prints for its files.
CHECKSUMS = {
    "ewt:train": "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
    "ewt:dev": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
    "ewt:test": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
    "uner:dev": "0cafd881cf31d39897b6d588420fab8fbbe4423d271725c59921ac9dd49c0713",
    "uner:test": "821ad826d5f503ac03b4edc3fbc2174f21fbb005ec25863caf2051c434616d6e",
    "uner:pud": "71fc0e18011e930f9a1a2fb68089d732eb2035a5840677d300626c8a1dedd2fb",
    "wnut17:train": "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
    "wnut17:dev": "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
    "wnut17:test": "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
    "snips:train": "d52f8c510b07b0302d24e143c0c1bde31b261ce6e471b1abd1e157935033453f",
    "snips:test": "581caa4e7cdb932039d96ea3dac20e405a3798d4ce36b784180d580d501a17b4",
    "snips-json:train": "00d4944cf29cfbddb027761dc6a29802015672badbd76e2f6582053577db9a03",
    "snips-json:test": "6cbe72f2b76cfc74f2526db805018bef95e963174b34114f02aea8ca14c28a56",
    "hwu64:train": "35b624b21309a7e4810f1d8c6346a2d6079929ff2581fda4a5f1f4311b5df7cf",
    "hwu64:test": "664a67b977ebb552303d8adc3661c0d3cf670a2e6c39e330c09d9b44900bfb54",
    **dict.fromkeys(
        ("clinc150:train", "clinc150:dev", "clinc150:test"),
        "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
    ),
    "home-assistant:train": "0b64d502e48eb3fd1b4c8f7a3e821c753074c88eb262d5c994b977d2d008d707",
    "home-assistant:test": "78a148ab12487b161a80d502612fd814061da15455d58d14d15208ce5de4bde1",
}
