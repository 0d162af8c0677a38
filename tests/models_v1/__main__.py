from tests.models_v1 import TRAINING_OPTIONS, get_model_path, write_fixture

if __name__ == "__main__":
    for name in TRAINING_OPTIONS:
        if not get_model_path(name).exists():
            write_fixture(name)
