from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from storyreel_models.nets.beam_search import write_story
from storyreel_models.nets.story_words import END, PAD, UNKNOWN, StoryWords, common_words, split_words
from storyreel_models.nets.two_channel import TwoChannel, padded
from storyreel_train.loop import Schedule
from storyreel_train.photos.fitting import Example, Lessons, fit, sentence_loss
from storyreel_train.photos.recipes import PAPER, SERVED, twin_of
from storyreel_train.statistics import repeated_share

RECIPES = PAPER | {"served": SERVED}
WORDS = tuple("abcdefgh")


def tiny(name):
    torch.manual_seed(0)
    recipe = RECIPES[name].changed(words=WORDS, picture_size=6, embedding_size=4, hidden_size=8)
    return TwoChannel(recipe.network).eval().requires_grad_(False)


def ids(model, *stories):
    rows = padded([model.words.encode(sentence) for story in stories for sentence in story])
    return rows.view(1, len(stories), len(stories[0]), -1)


def test_the_recipes_have_the_papers_sizes():
    def sizes(name):
        network = PAPER[name].network
        return network.cell, network.hidden_size, network.embedding_size, PAPER[name].learning_rate

    assert sizes("XE-TG-top1") == ("gru", 512, 512, 4e-4)
    assert sizes("GLAC-TG-top1") == ("lstm", 1024, 256, 1e-3)
    assert {name: twin_of(name) for name in PAPER} == {
        name: "GLACNet" if name.startswith("GLAC") else "XE-ss" for name in PAPER
    }


def test_the_decoder_follows_equations_1_to_4():
    model, pictures = tiny("XE-TG-top1-attn"), torch.randn(1, 2, 6)
    evidence = ids(model, ["a b c", "d"])
    # The second sentence is read on from the state that the first left, with no padding between.
    read = model.text_encoder.rnn(2 * model.embedding(evidence[evidence != PAD]))[0]
    sent = torch.tanh(model.text_encoder.connect(read))[4:]
    image = model.picture_encoder(pictures)[0, 1]
    state = model.decoder(torch.cat([2 * model.embedding.weight[END], sent[-1], image])[None])[0][0]
    context = (sent @ state).softmax(dim=0) @ sent

    logits = model(model.encode(pictures, evidence), torch.tensor([[[PAD], [END]]]))

    torch.testing.assert_close(
        logits[0], model.output.weight @ torch.cat([context, state]) + model.output.bias
    )


@pytest.mark.parametrize("name", RECIPES)
def test_a_word_at_a_time_gives_what_training_sees(name):
    model = tiny(name)
    evidence = ids(model, ["a b c", "d"], ["e", "f g"], ["h h", "a"])[:, : model.config.evidence_stories]
    encoded, previous = model.encode(torch.randn(1, 2, 6), evidence), [[END, 3], [END, 5, 6, 7]]
    stepped, state = [], None
    for photo, words in enumerate(previous):
        state = state if name.startswith("GLAC") else None
        for word in words:
            logits, state = model.step(encoded[0, torch.tensor([photo])], torch.tensor([word]), state)
            stepped.append(logits)

    torch.testing.assert_close(model(encoded, padded(previous)[None]), torch.cat(stepped))


def test_the_loss_is_averaged_over_each_sentence_first():
    chances = torch.tensor([[0, 0.5, 0.5], [0, 0.25, 0.75], [0, 0.125, 0.875]])
    loss = sentence_loss(chances.log(), torch.tensor([[[1, PAD], [1, 1], [PAD, PAD]]]))
    assert loss.item() == pytest.approx(np.log(2) * (1 + (2 + 3) / 2) / 2)


@pytest.mark.parametrize("name", ["GLAC-TG-top1", "XE-ss", "served"])
def test_a_model_that_would_repeat_itself_cannot(name):
    model = tiny(name)
    evidence = [["a b c"] * 6] * model.config.evidence_stories

    story = list(write_story(model, np.ones((6, 6), dtype=np.float32), evidence))

    assert len(set(story)) == 6
    assert repeated_share([" ".join(story)]) == 0
    assert set(split_words(" ".join(story).lower())) <= {*WORDS, "."}


def test_a_guided_search_keeps_to_its_guides():
    model, pictures = tiny("XE-ss"), np.ones((2, 6), dtype=np.float32)
    guide = ["A b c d e.", "H a g b."]
    unpunctuated = [sentence.removesuffix(".") for sentence in guide]

    assert list(write_story(model, pictures, [], [unpunctuated])) == guide
    assert list(write_story(model, pictures, [])) != guide


def test_words_are_spelled_as_people_write_them():
    words = StoryWords(common_words(["The kids didn't wait, and i saw the Christmas tree's lights!"], 1))

    def respelled(text):
        return words.spell(words.encode(text)[:-1])

    assert respelled("the kids did n't wait , i saw the christmas tree 's lights") == (
        "The kids didn't wait, I saw the Christmas tree's lights."
    )
    assert respelled("Lights!") == "Lights!"
    assert words.encode("zebra") == [UNKNOWN, END]
    assert split_words("[male] waved") == ["[male]", "waved"]


ANIMALS, PLACES = ("cat", "dog", "fox"), ("inside", "outside", "nearby")


def planted(animal, place):
    """Only the picture shows the animal, and only the evidence names the place."""
    picture = np.eye(3, dtype=np.float32)[[ANIMALS.index(animal)]]
    return Example(picture, [[f"Somewhere {place}"]] * 3, [f"A {animal} sat {place}."])


@pytest.mark.parametrize(
    ("name", "right"),
    [("XE-TG-top1", 9), ("GLAC-TG-top1", 9), ("served", 9), ("XE-ss", 3), ("XE-TG-only", 3)],
)
def test_each_channel_learns_what_only_it_is_told(name, right, tmp_path):
    examples = [planted(*pair) for pair in product(ANIMALS, PLACES)]
    lessons = Lessons(lambda _: examples * 20, examples, [each.sentences[0] for each in examples])
    quick = replace(
        RECIPES[name], learning_rate=0.01, schedule=Schedule(4, 4), batch_stories=9, min_word_count=1
    )

    model = fit(name, quick.changed(embedding_size=16, hidden_size=32, dropout=0.0), lessons, 0, tmp_path)

    count = model.config.evidence_stories
    told = [list(write_story(model, each.pictures, each.evidence[:count])) for each in examples]
    assert sum(story == each.sentences for story, each in zip(told, examples, strict=True)) == right
