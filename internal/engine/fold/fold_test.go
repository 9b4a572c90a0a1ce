package fold

import (
	"strings"
	"testing"
)

func TestString(t *testing.T) {
	for _, c := range []struct{ why, in, want string }{
		{"stacked marks, composed or not", "Việt Vie\u0323\u0302t q\u0307\u0323", "viet viet q"},
		{"dotted and dotless i", "İı I\u0307", "ii i"},
		{"sharp s", "ßẞ", "ssss"},
		{"a mark goes before the letter is replaced", "ǣǾ", "aeo"},
		{"letters with strokes", "ŁØĐÆŒ’", "lodaeoe'"},
		{"Greek", "Οδυσσεύς ΐ ᾳ", "οδυσσευσ ι αι"},
		{"yo", "ёЁе\u0308Е\u0308", "ееее"},
		{"other Cyrillic marks stay", "Йи\u0306ї а\u0301", "ййї а\u0301"},
		{"Cherokee folds to capitals", "Ꭰꭰᏸ", "ᎠᎠᏰ"},
		{"half-width dakuten compose", "ｶﾞﾊﾟｳﾞ", "がぱゔ"},
		{"a dakuten never goes", "a\u3099\u0301", "a\u3099"},
		{"invisibles go before marks compose", "か\u200b\u3099 e\u00ad\u0301 и\ufe0f\u0306", "が e й"},
		{"katakana with no hiragana", "ヷヺﾜﾞㇰ", "ヷヺヷㇰ"},
		{"iteration marks", "ヽヾ", "ゝゞ"},
		{"small ka and ke", "ヵヶゕゖ", "かけゕゖ"},
		{"kanji variants", "髙﨑𠮷邊邉齋齊濵濱澤德廣國櫻", "高崎吉辺辺斎斉浜浜沢徳広国桜"},
		{"variants that NFKC makes", "\u2fd1", "斉"},
		{"spaces that NFKC makes", "a ¨ ゛", "a \u0308 \u3099"},
		{"Hangul composes and keeps its spaces", "\u1112\u1161\u11ab ㄱㅏ", "한 가"},
		{"spacing", "\u3000 山田 \t太郎 ー 々 a\u00a0\u200b b\n", "山田太郎ー々 a b"},
		{"many marks on Latin", "a" + strings.Repeat("\u0301", 99) + "b", "ab"},
		{"many marks on Thai", "ก" + strings.Repeat("้", 99), "ก" + strings.Repeat("้", 99)},
		{"many Hangul vowels", strings.Repeat("ㅠ", 99), strings.Repeat("\u1172", 99)},
		{"the text's own joiner", "א\u034f\u05b7", "א\u034f\u05b7"},
		{"invalid UTF-8", "a\xff\xe3\x81B", "a\ufffd\ufffd\ufffdb"},
		{"nothing left", "\ufeff \u200d", ""},
	} {
		if got := String(c.in); got != c.want {
			t.Errorf("%s: String(%+q) = %+q, want %+q", c.why, c.in, got, c.want)
		}
	}
}

func TestBoundaries(t *testing.T) {
	for in, want := range map[string]string{
		"":            "|",
		"Jean-Luc 2b": "|jean|-|luc| |2b|",
		"山田 太郎のGo言語":  "|山田|太郎の|go|言語|",
		"c++":         "|c|+|+|",
		"一〇八":         "|一|〇|八|",
		"น้ำ ":        "|น้ํา|",
	} {
		var text Text
		text.Set(in)
		var got string
		for i, boundary := range text.Boundary {
			if boundary {
				got += "|"
			}
			if i < len(text.Runes) {
				got += string(text.Runes[i])
			}
		}
		if got != want {
			t.Errorf("%q has boundaries %q, want %q", in, got, want)
		}
	}
}

func TestClassesOfNonRunes(t *testing.T) {
	for _, r := range []rune{-1, 0x110000} {
		if IsJapanese(r) || IsWordRune(r) {
			t.Errorf("%#x has a class", r)
		}
	}
}

var samples = []struct{ name, text string }{
	{"English", "Maps, trains and sourdough. Backend engineer in Portland, learning the cello."},
	{"Japanese", "東京でパン屋をしています。週末はカメラを持って 鎌倉 や 髙尾山 へ。"},
	{"Accented", "Zoë Müller-Weiß, née à Besançon, étudie à Łódź et à São Paulo."},
	{"Clusters", "㈱ｶﾞｽ工業 ﾔﾏｸﾞﾁ น้ำหวาน हिन्दी Rene\u0301 ❤\ufe0f"},
}

func TestSetReusesItsBuffers(t *testing.T) {
	var text Text
	for _, sample := range samples {
		if n := testing.AllocsPerRun(10, func() { text.Set(sample.text) }); n != 0 {
			t.Errorf("%s: %v allocations per Set", sample.name, n)
		}
	}
}

func BenchmarkSet(b *testing.B) {
	var text Text
	for _, sample := range samples {
		b.Run(sample.name+"/Set", func(b *testing.B) {
			b.SetBytes(int64(len(sample.text)))
			for b.Loop() {
				text.Set(sample.text)
			}
		})
		b.Run(sample.name+"/reference", func(b *testing.B) {
			b.SetBytes(int64(len(sample.text)))
			for b.Loop() {
				reference(sample.text)
			}
		})
	}
}
