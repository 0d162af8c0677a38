"""The encoder and the pointer head on custom word vectors, here embeddings of tags.

python examples/own_network.py train.conllu test.conllu
"""

import sys

import torch
from torch.nn.utils.rnn import pad_sequence

import transparse
from transparse.nn import Encoder, PointerHead

torch.manual_seed(1)
train, test = (list(transparse.read(path)) for path in sys.argv[1:])
system = transparse.fit_system(train, system="tree-pointer")
tags = sorted({word.upos for sentence in train for word in sentence})
tag_ids = {tag: index for index, tag in enumerate(tags, 1)}

embedding = torch.nn.Embedding(len(tags) + 1, 32)
encoder = Encoder(32, encoder_size=48, encoder_layers=1, dropout=0.1)
head = PointerHead(system, encoder.output_size, arc_size=48, label_size=24, dropout=0.1)
model = torch.nn.ModuleList([embedding, encoder, head])
optimizer = torch.optim.Adam(model.parameters(), 0.01)


def encode_sentences(sentences):
    ids = [torch.tensor([tag_ids.get(word.upos, 0) for word in sentence]) for sentence in sentences]
    return encoder(embedding(pad_sequence(ids, batch_first=True)), list(map(len, sentences)))


for _ in range(5):
    for start in range(0, len(train), 16):
        batch = train[start : start + 16]
        optimizer.zero_grad()
        head(encode_sentences(batch), batch).backward()
        optimizer.step()
model.eval()
print("LAS", transparse.evaluate(test, head.parse(encode_sentences(test), test))["las"])
