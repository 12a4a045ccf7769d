"""The `shrink` job: a model within a budget of bytes.

It keeps the most frequent words, n-grams and parts, and quantises their vectors, the more frequent the finer.
One number decides all of that, the *limit*: about the rank up to which words stay. The job finds the
highest that fits. On one machine, the same input gives the same model.
"""
