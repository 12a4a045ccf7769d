# Serves a model folder without TensorFlow. From the root of a checkout:
#   docker build -f export/slim/Dockerfile -t kerascomp-slim .
#   docker run --rm -p 127.0.0.1:8000:8000 -v "$PWD/model:/model:ro" kerascomp-slim
FROM python:3.14-slim
WORKDIR /app
COPY export/slim/requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt gunicorn
COPY setup.cfg setup.py README.md LICENSE /src/
COPY kerascomp /src/kerascomp
RUN pip install --no-cache-dir --no-deps /src
COPY export/slim/app.py .
USER nobody
ENV KERASCOMP_MODEL=/model
EXPOSE 8000
CMD ["gunicorn", "--preload", "--workers", "4", "--bind", "0.0.0.0:8000", "app:application"]
