import gzip
import re
import zipfile
from itertools import combinations, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerascomp.errors import KerascompError
from kerascomp.lexicon.readers.lexicon_file import read_apart, read_lexicon
from kerascomp.vectors.vocabulary import Vocabulary


def facts(lexicon):
    """`a=b` where words attract, `a!b` where they repel, `a<b` in a hierarchy, and else `a~b`."""
    pairs = [(pair, "attract") for node in lexicon.nodes for pair in combinations(node, 2)]
    for first, kind, second in lexicon.links:
        pairs += [(pair, kind) for pair in product(lexicon.nodes[first], lexicon.nodes[second])]
    marks = {"attract": "=", "repel": "!", "hierarchy": "<"}
    return {marks.get(kind, "~").join(pair if kind == "hierarchy" else sorted(pair)) for pair, kind in pairs}


@pytest.fixture
def read(tmp_path):
    def run(text, name="list.txt", reader=read_lexicon, **options):
        (tmp_path / name).write_text(text, "utf-8")
        return facts(reader(tmp_path / name, **options))

    return run


FORMATS = {
    "sets": ("a, b, c\nd e, f\n", "a=b|a=c|b=c|d e=f"),
    "three synonyms a line": ("a,b,c\nd,e,f\n", "a=b|a=c|b=c|d=e|d=f|e=f"),
    "solr": ("#comment, with commas\na, b => c\nd e=>f,g\n1\\,5 l, h\n", "a=c|b=c|d e=f|d e=g|1,5 l=h"),
    "solr without commas": ("i pod => ipod\n", "i pod=ipod"),
    "openthesaurus": (
        "# Licence\n(der) a (ugs.; alt);b, sagt er;Neben...\nc;d (geh., franz.)\n",
        "a=b, sagt er|c=d",
    ),
    "spreadsheet": ('\ufeffSynonyms;;\r\rWort;Synonym 1;Synonym 2\ra;b;\r;;\r"c";;d\r', "a=b|c=d"),
    "a list in the second column": ("a\tb, c\nd\t1,5 l\n", "a=b|a=c|b=c|1,5 l=d"),
    "row numbers and remarks": ("1;a;b # furniture\n2;c#;d\n", "a=b|c#=d"),
    "header of synonyms": ("synonym 1,synonym 2,synonym 3\na,madeBy,b\n", "a=madeBy|a=b|b=madeBy"),
    "mixed separators": ("a, b\nc, d\ne, f\ng;h\n", "a=b|c=d|e=f|g=h"),
    "neighbours, with a head word on two lines": ("a b c\nd\na e\n", "a=b|a=c|a=e"),
    "several in a cell": ("word;synonyms;notes\na;b, c;check this\n", "a=b|a=c|b=c"),
    "a relation for each column": (
        "word,synonyms,antonyms\nhot,warm,cold\nup,,down\n",
        "hot=warm|cold!hot|down!up",
    ),
    "hierarchy header": ("hypernym\thyponym\nanimal\tdog\n", "dog<animal"),
    "triples": ("a\tSynonym\tb\na\tis_a\tc\nc\t_hyponym\td\na\t/r/Antonym\te\n", "a=b|a<c|d<c|a!e"),
    "a triple like a header": ("a,isa,b\nsource,antonym,sink\n", "a<b|sink!source"),
    "a set like a header": ("group, type\na, b\n", "group=type|a=b"),
    "relation last": ("word1,word2,label\na,b,synonym\nc,d,antonym\n", "a=b|c!d"),
    "mostly unknown relations": (
        "a,antonym,b\nc,likes,d\ne,likes,f\ng,likes,h\ni,antonym,j\n",
        "a!b|i!j",
    ),
    "one triple": ("sofa, is_a, furniture\n", "sofa<furniture"),
    "an everyday relation throughout": ("a, type, b\nc, type, d\n", "a<b|c<d"),
    "a set that holds a relation's name": (
        "a, b, c\nkind, type, sort\nd, e, f\n",
        "a=b|a=c|b=c|kind=type|kind=sort|sort=type|d=e|d=f|e=f",
    ),
    "one set of four that looks like a triple": (
        "a, b, c\nalike, synonym, same\nd, e, f\ng, h, i\n",
        "a=b|a=c|b=c|alike=synonym|alike=same|same=synonym|d=e|d=f|e=f|g=h|g=i|h=i",
    ),
    "solr's escapes": (
        "c\\#, csharp\nhard\\ drive, hdd\n\\#1, one\na\\,a => b\\,b\nd\\=>d => e\\\\\n\\=>, arrow\n",
        "c#=csharp|hard drive=hdd|#1=one|a,a=b,b|d=>d=e\\|=>=arrow",
    ),
    "solr's brackets and signs": (
        "401(k), plan\n(r), registered\n&amp;, and\nhash, # sign\netc..., so on\n",
        "401(k)=plan|(r)=registered|&amp;=and|# sign=hash|etc...=so on",
    ),
    "solr's lines that look like headers": (
        "a, b\nterm, synonym\nfrom, type, to\n",
        "a=b|synonym=term|from=type|from=to|to=type",
    ),
    "solr with many single phrases": ("a b,c\nd e\nf g\nh i\n", "a b=c"),
    "solr with tabs": ("a,\tb,\tc\nd,\te\n", "a=b|a=c|b=c|d=e"),
    "solr's boosts": ("a, b|0.9\nc => d|.5, e|2\n", "a=b|c=d|c=e"),
    "solr's expansions": (
        "sofa => sofa couch settee\ni pod => ipod I pod\ncar => sports cars\n",
        "sofa=sofa|couch=sofa|settee=sofa|i pod=i pod|i pod=ipod|car=sports cars",
    ),
    "optional parts": (
        "auf Knien (an)flehen;Gör(e) (ugs.)\n401(k);Plan\n",
        "Gör=auf Knien flehen|401(k)=Plan",
    ),
    "remarks under our header": ("synonym 1,synonym 2,status\na,b,approved\nc,d,new,really\n", "a=b|c=d"),
    "remarks beside numbered words": ("word 1;word 2;status\na;b;ok\nc;d;ok\ne;f;ok\n", "a=b|c=d|e=f"),
    "remarks beside plain names": ("term,alternative,Status\na,b,approved\n", "a=b"),
    "remarks beside a list": ('id,synonyms,status\nx7,"a, b",approved\n', "a=b"),
    "n-triples as tools write them": (
        "# dump\n<u:x/a><u:broader><u:x/b>.\n"
        "<u:x/Paris,_Texas_(city)>\t<u:sameAs>\t<u:x/K\\u00E4se> . # why\n"
        '<u:x/a> <u:alias> "c, d"@en .\n_:n1 <u:broader> <u:x/b> .\n',
        "a<b|Käse=Paris,_Texas|a=c, d",
    ),
    "weights": ("a,synonym,b,0.9\nc,antonym,d,1\n", "a=b|c!d"),
    "n-triples": ("<urn:x/K%C3%A4se> <urn:skos/core#broader> <urn:x/Essen> .\n", "Käse<Essen"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats_need_no_flag(read, name):
    text, expected = FORMATS[name]
    assert read(text) == set(expected.split("|"))


def test_the_user_gives_relations_their_roles(read, caplog):
    text = "a,replaces,b\na,rivals,c\na,partOf,d\na,mentions,e\n"
    roles = {"replaces": "attract", "Rivals": "repel", "part_of": "hierarchy"}
    assert read(text, relations=roles) == {"a=b", "a!c", "a<d"}
    assert "mentions (1)" in caplog.text
    with pytest.raises(KerascompError, match="must be one of attract, repel, hierarchy"):
        read(text, relations={"rivals": "push"})


def test_a_plain_list_takes_its_relation_from_its_name(read):
    assert read("en_hot en_cold\n", "antonyms.txt") == {"cold!hot"}
    assert read("dog,animal\n", "kinds.csv", relations={"kinds": "hierarchy"}) == {"dog<animal"}
    with pytest.raises(KerascompError, match="--relation"):
        read("a,b\n", "synonyms-and-antonyms.txt")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("head,relation,tail\na,likes,b\nc,likes,d\n", r"have no role: likes \(2\).*--relation"),
        ("a,likes,b\nc,likes,d\n", "synonyms or triples.*synonym 1, synonym 2.*head, relation, tail"),
        ("a,madeBy,b\n", "synonyms or triples"),
        ("kind, type, sort\n", "synonyms or triples"),
        ("a,antonym,b\nc,likes,d\ne,owns,f\n", "synonyms or triples"),
        ("synonym 1,synonym 2,synonym 3\n", "a header with no rows"),
        ("is_a,furniture\nantonym,cold\n", "a relation but only one word"),
        ("1,a,b\n2,c,d\n", "may number the rows"),
        ("laptop =>\n  SYNONYM: notebook\n", "line 2: Querqy"),
        ("a, b\nc\0d, e\n", "line 2: holds a NUL"),
        ("<u:a> <u:broader> <u:b> ;\n", "line 1: not an N-Triples statement"),
        ("a,b,0.5\nc,d,7\n", "line 1: a column of numbers"),
        ("word1,word2,label\na,b,1\nc,d,0\n", "line 1: cannot tell what the labels mean"),
        ("a,synonym,b\nc,antonym\nd,isa,e\n", "line 2: column 3 is empty"),
        ("a, b\nc =>\n", "line 2: => must stand once"),
        ("a -> b\n", "line 1: separate the words with commas"),
        ("a: b, c\nd: e\n", "line 1: separate the words with commas"),
        ("a\nb\n", "no related words"),
        ('{"a": ["b", "c"]}', "JSON"),
        ('<?xml version="1.0"?>\n<a>', "not a valid WN-LMF"),
        ("# nothing\n", "no rows"),
    ],
)
def test_what_is_no_lexicon_is_refused(read, text, cause):
    with pytest.raises(KerascompError, match=f"list.txt.*{cause}"):
        read(text)


def test_apart_groups_repel_in_every_pair(read):
    assert read("a, b, c\n\nd e, f\n", reader=read_apart) == {"a!b", "a!c", "b!c", "d e!f"}
    with pytest.raises(KerascompError, match="belong in --lexicon"):
        read("a => b\n", reader=read_apart)


def test_conceptnet_keeps_the_tables_language(data):
    path = data / "lexicons" / "conceptnet-assertions.csv"
    english = facts(read_lexicon(path, vocabulary=Vocabulary(["test", "breeze"])))
    assert "breeze!test" in english and all(map(str.isascii, english))
    assert "hard questions<test" in facts(
        read_lexicon(path, relations={"AtLocation": "hierarchy"}, vocabulary=Vocabulary(["test", "breeze"]))
    )
    assert "α テスト<テスト" in facts(read_lexicon(path, vocabulary=Vocabulary(["テスト"])))


def test_wn_lmf_keeps_the_tables_language(data, tmp_path):
    path = tmp_path / "wordnet.xml.gz"
    path.write_bytes(gzip.compress((data / "lexicons" / "mini-lmf-1.0.xml").read_bytes()))
    english = facts(read_lexicon(path, vocabulary=Vocabulary(["example"])))
    assert english >= {
        "example=illustration",
        "random sample<sample",
        "datum<information",
        "example~exemplify",
    }
    assert "information<datum" not in english
    assert "ejemplo=ilustración" in facts(read_lexicon(path, vocabulary=Vocabulary(["ejemplo"]))) - english
    assert read_lexicon(data / "lexicons" / "mini-lmf-1.4.xml").senses[0] == (2, 1, 0, 1, 1)


def test_attract_repels_antonyms_repel(data):
    path = data / "lexicons" / "attract-repel-antonyms.txt"
    assert "likable!unsympathetic" in facts(read_lexicon(path)) == facts(read_apart(path))


def test_openthesaurus_as_it_comes(need):
    path = Path("/usr/share/openthesaurus-de/openthesaurus.txt")
    need(path.exists(), "Debian's openthesaurus-de-text")
    lexicon = read_lexicon(path)
    assert len(lexicon.nodes) > 34_000 and not lexicon.links
    assert any({"Sofa", "Couch"} <= set(node) for node in lexicon.nodes)
    assert not any("ugs." in word for word in lexicon.words)


def test_openthesaurus_own_zip_also_holds_a_licence(tmp_path):
    with zipfile.ZipFile(tmp_path / "thesaurus.zip", "w") as archive:
        archive.writestr("LICENSE.txt", "Some terms, and conditions")
        archive.writestr("openthesaurus.txt", "Sofa;Couch\n")
    assert facts(read_lexicon(tmp_path / "thesaurus.zip")) == {"Couch=Sofa"}


DOCTYPE = '<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.0.dtd">'


@pytest.mark.parametrize(
    "start",
    [
        f'\ufeff<?xml version="1.0" encoding="UTF-8"?>\n{DOCTYPE}\n',
        f'<?xml version="1.0" encoding="utf-8" standalone="no"?>\r\n<!-- ours -->{DOCTYPE}',
        "\n",
    ],
)
def test_wn_lmf_may_start_as_xml_allows(read, start):
    entries = "".join(
        f'<LexicalEntry id="{word}"><Lemma writtenForm="{word}" partOfSpeech="n"/>'
        f'<Sense id="{word}-1" synset="seat"/></LexicalEntry>'
        for word in ("sofa", "canapé")
    )
    lexicon = '<Lexicon id="a" label="a" language="en" email="" license="" version="1">'
    synset = '<Synset id="seat" ili="" partOfSpeech="n"/>'
    text = f"{start}<LexicalResource>{lexicon}{entries}{synset}</Lexicon></LexicalResource>"
    assert read(text) == {"canapé=sofa"}


ENTRY = st.text("ab ,#\\=>();|-ü", max_size=6).map(lambda text: " ".join(f"x{text}z".split()))


@given(lines=st.lists(st.lists(ENTRY, min_size=2, max_size=4), min_size=1, max_size=5))
def test_escaped_solr_entries_come_back_as_written(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "solr.txt"
    escaped = [", ".join(re.sub(r"[,#\\=]", r"\\\g<0>", entry) for entry in line) for line in lines]
    path.write_text("\n".join(["a => b", *escaped, *["c, d"] * 5]), "utf-8")
    assert [list(node) for node in read_lexicon(path).nodes[2:-5]] == lines
